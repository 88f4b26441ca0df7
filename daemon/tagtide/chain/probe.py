"""Whether a model works at all."""

from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.errors import DocumentError, PluginError

# Any working chain can tag this.
_KNOWN_GOOD = Document(
    title="央行下调利率，球队赢得比赛",
    text="记者今天从北京获悉，新的政策将于下月实施。Markets rose 2% on the news.",
)
_MAX_REASON_LENGTH = 500


def check_model(model: Model) -> None:
    """Load the model's compiled code, and refuse one that can tag nothing."""
    try:
        model.predict([_KNOWN_GOOD])
    except (Exception, SystemExit) as error:
        raise fails_on_everything(f"the model {model.version}", describe_failure(error)) from None


def fails_on_everything(model: str, how: str) -> PluginError:
    return PluginError(
        f"{model} fails on every document ({how}); "
        "repair its plugin or serve another model: the entries are waiting in the stream"
    )


def describe_failure(error: BaseException) -> str:
    """May quote the document, so it is for a dead letter and not for the log."""
    said = str(error)[:_MAX_REASON_LENGTH]
    if isinstance(error, DocumentError):
        return said
    return f"the chain raised {type(error).__name__}: {said}"
