"""All that the picture must know of a model, whatever the text: its sizes, steps and words."""

import os
from dataclasses import asdict
from typing import Any

from course_utils.models.activations import Family, body_of, family_of
from course_utils.setup.requirements import COLAB, COLAB_ROUTE
from course_utils.syllabus import lessons
from widgets.explorers.model.steps import block_steps, embedding_steps, output_steps
from widgets.words import say, say_count


def architecture_of(model: Any) -> dict[str, Any]:
    family, config = family_of(model), body_of(model).config
    steps = {
        "embedding": embedding_steps(family),
        "block": block_steps(family),
        "output": output_steps(family),
    }
    return {
        "family": family,
        "n_blocks": config.n_layers,
        "n_heads": config.n_heads,
        "n_kv_heads": getattr(config, "n_kv_heads", config.n_heads),
        "d_model": config.d_model,
        "vocab_size": config.vocab_size,
        "eps": config.eps,
        "rope_base": getattr(config, "rope_base", None),
        "steps": {stage: [asdict(step) for step in each] for stage, each in steps.items()},
        "chapters": {
            "tokens": "09" if family == "bert" else "15",
            "embedding": steps["embedding"][0].chapter,
            "blocks": {"bert": "05", "gpt": "16", "llama": "17"}[family],
            "output": "10" if family == "bert" else "14",
            "heads": "03",
        },
        "links": _links(),
        "facts": _facts(family, config),
        "words": _words(family, config.n_layers),
    }


def _links() -> dict[str, dict[str, str]]:
    """In Jupyter, the chapters lie beside each other. In Colab, they may have no address."""
    start = os.environ.get(COLAB_ROUTE) if os.environ.get(COLAB) else ""
    return {
        lesson.number: {
            "address": "" if start is None else start + lesson.notebook,
            "label": say("ch. {number}", number=lesson.number),
            "title": say(
                "You build this in chapter {number}, {title}",
                number=lesson.number,
                title=lesson.text.title,
            ),
        }
        for lesson in lessons()
    }


def _facts(family: Family, config: Any) -> list[str]:
    """How this model differs from the others. The order is the same for all."""
    heads = say_count("{count} head", "{count} heads", config.n_heads)
    if family == "bert":
        sight, norm = say("every token sees all tokens"), say("LayerNorm after each sum")
    else:
        sight, norm = say("no token sees a later one"), say("LayerNorm before each branch")
    if family != "llama":
        return [heads, sight, say("learned positions"), norm, "GELU"]
    heads = say("{heads} heads share {n} key heads", heads=config.n_heads, n=config.n_kv_heads)
    return [heads, sight, say("rotary positions"), say("RMSNorm before each branch"), "SwiGLU"]


def _words(family: Family, n_blocks: int) -> dict[str, str]:
    """The page fills in the fields that are left open here."""

    def later(*names: str) -> dict[str, str]:
        return {name: f"{{{name}}}" for name in names}

    is_bert = family == "bert"
    return {
        "tokens": say("Tokens"),
        "embedding": say("Embeddings"),
        "blocks": say_count("{count} block", "{count} blocks", n_blocks),
        "output": say("The hidden token") if is_bert else say("The next token"),
        "block": say("Block {number}", **later("number")),
        "head": say("Head {number}", **later("number")),
        "heads": say("Attention"),
        "stream": say("residual stream"),
        "looks": say("attention of “{token}”, as a mean of the heads", **later("token")),
        "change": say("how much the block changes the vector"),
        "follow": say("Follow “{token}”, whose id is {id}", **later("token", "id")),
        "following": say("at the position of “{token}”", **later("token")),
        "of": say("of “{token}”", **later("token")),
        "add": say("Put “{token}” into the text", **later("token")),
        "cut": say("cut"),
        "open": say("Choose the embeddings, a block or the prediction, to look inside."),
        "choose_head": say("Choose a head to look inside."),
        "choose_number": say("Choose any number to see the arithmetic that made it."),
        "close": say("Close"),
        "previous": say("The stage before"),
        "next": say("The next stage"),
        "feature": say("Feature"),
        "features": say("features {first} to {last}", **later("first", "last")),
        "query": say("query"),
        "key": say("key"),
        "weight": say("weight"),
        "hidden": say("hidden"),
        "masked": say("The key comes after the query, so the mask makes its weight 0."),
        "shared": say("This head uses the keys and values of group {number}.", **later("number")),
        "others": say("the other {count} products", **later("count")),
        "bias": say("bias"),
        "sum": say("sum"),
        "mean": say("mean of the {count} features", **later("count")),
        "variance": say("their variance"),
        "mean_square": say("mean of the {count} squares", **later("count")),
        "angle": say("angle"),
        "row": say("row {row} of the table", **later("row")),
        "all_keys": say("sum over the keys"),
        "all_tokens": say("sum over the vocabulary"),
        "kept": say("probability of the tokens that are kept"),
        "is_cut": say("Top-k or top-p cuts this token."),
        "greedy": say("At a temperature of 0, the likeliest token gets everything."),
    }
