"""A gated LangChain pipeline. The third question is held: review it in the browser within ten minutes.

Add the passage "The daily meal allowance is $25.", and keep it. Asked again, the question needs no review.
"""

from langchain_core.documents import Document
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda, RunnablePassthrough

from gate.client import Client
from gate.client.langchain import gated

HANDBOOK = [
    Document("Employees get 90 days of paid parental leave.", metadata={"source": "handbook.pdf"}),
    Document("For the daily meal allowance, see the Travel Policy.", metadata={"source": "handbook.pdf"}),
]

# Stand-ins that need no account. Put your own retriever and chat model in their place.
retriever = RunnableLambda(lambda question: HANDBOOK)
model = RunnableLambda(lambda prompt: prompt.to_messages()[0].content.partition("\n")[2])

prompt = ChatPromptTemplate([("system", "Answer from this alone:\n{context}"), ("human", "{question}")])
generate = (
    RunnablePassthrough.assign(context=lambda inputs: "\n".join(d.page_content for d in inputs["documents"]))
    | prompt
    | model
    | StrOutputParser()
)

chain = {"question": RunnablePassthrough(), "documents": retriever} | gated(
    Client(), generate, request={"permission_to_answer": True}, wait=600
)

for question in [
    "How many days of parental leave do employees get?",
    "What is the wifi password?",
    "How much is the daily meal allowance?",
    "Hi, how much is the daily meal allowance?",
]:
    print(question, flush=True)
    result = chain.invoke(question)
    case = result["case"]
    print(" ", case.reason_code, result["answer"], "(by precedent)" if case.precedents else "", flush=True)
