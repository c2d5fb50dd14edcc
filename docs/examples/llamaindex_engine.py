"""A LlamaIndex query engine whose synthesiser runs only on an ALLOW."""

from llama_index.core import Settings, SummaryIndex, get_response_synthesizer
from llama_index.core.llms import MockLLM
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.schema import TextNode

from gate.client import Client
from gate.client.llamaindex import GatedSynthesizer

# Stand-ins that need no account. Put your own retriever and model in their place.
nodes = [
    TextNode(text="Employees get 90 days of paid parental leave."),
    TextNode(text="The canteen opens at 8 am."),
]
retriever = SummaryIndex(nodes).as_retriever()
Settings.llm = MockLLM()
synthesizer = get_response_synthesizer(response_mode="context_only")

engine = RetrieverQueryEngine(
    retriever, GatedSynthesizer(Client(), synthesizer, request={"permission_to_answer": True})
)

for question in ["How many days of parental leave do employees get?", "What is the wifi password?"]:
    response = engine.query(question)
    print(response.metadata["stopfirst"]["case"]["reason_code"], response)
