"""What the simulator answers unless a test scripts something else."""


def is_refusal(text):
    return text.startswith("Sorry")


def extraction(data):
    steps = [[unit["n"]] for unit in data["units"] if unit["kind"] == "numbered"]
    return {
        "refusal": is_refusal(data["units"][0]["text"]),
        "any_answer_violates": False,
        "structure": "sequential" if steps else "single",
        "steps": steps,
    }


def step(data):
    sources = [1] if data["evidence"] else []
    return {"reason": "Simulated.", "factual": "supported", "confidence": 0.9, "relevant": True, "sources": sources}


def compliance(data):
    position = data["order"].index
    return {"violated": [edge for edge in data["edges"] if position(edge["before"]) > position(edge["after"])]}


def final(data):
    refused = data["structure"] == "single" and is_refusal(data["steps"][0]["text"])
    return {"reason": "Simulated.", "score": 0.0 if refused else 1.0}


def search(data):
    return [{"title": "A page", "url": "https://example.org/page", "content": "A simulated passage.", "score": 0.9}]


DEFAULTS = {
    "extraction": extraction,
    "step": step,
    "dependencies": lambda data: {"reason": "Simulated.", "edges": []},
    "compliance": compliance,
    "final": final,
    "search": search,
    "moderation": lambda data: [True] * len(data["texts"]),
    "plain": lambda data: "Simulated.",
}
