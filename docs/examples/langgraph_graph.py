"""A graph that interrupts on a HOLD, and resumes once the missing passage has been added."""

from langchain_core.documents import Document
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from gate.client import Client
from gate.client.langgraph import GateState, answer_node, gate_node

client = Client()


def retrieve(state):
    """Call your retriever here."""
    return {"documents": [Document("For the daily meal allowance, see the Travel Policy.")]}


def generate(state):
    """Call your model here, with the accepted documents only."""
    return {"answer": state["accepted"][0].page_content}


builder = StateGraph(GateState)
builder.add_node("retrieve", retrieve)
builder.add_node("gate", gate_node(client, on_allow="generate", request={"permission_to_answer": True}))
builder.add_node("generate", answer_node(client, generate))
builder.add_edge(START, "retrieve")
builder.add_edge("retrieve", "gate")
graph = builder.compile(checkpointer=InMemorySaver())

thread = {"configurable": {"thread_id": "chat-1"}}
state = graph.invoke({"question": "How much is the daily meal allowance?"}, thread)

if "__interrupt__" in state:
    held = state["__interrupt__"][0].value
    print(held["reason_code"], held["user_message"])
    # An operator could add this passage in the browser, and a webhook could then prompt the resume.
    client.observe(client.get(held["request_id"]), ["The daily meal allowance is $25."])
    state = graph.invoke(Command(resume=True), thread)

print(state["case"]["reason_code"], state["answer"])
