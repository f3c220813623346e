"""The runtime and the tokeniser, from npm."""

from pathlib import Path

from tools.site.models.files import write_download, write_entry
from tools.site.npm import installed

HERE = Path(__file__).parent
FILES = {
    "tokenizer": {"library": "@huggingface/tokenizers/dist/tokenizers.min.mjs"},
    "network": {
        "library": "onnxruntime-web/dist/ort.wasm.bundle.min.mjs",
        "wasm": "onnxruntime-web/dist/ort-wasm-simd-threaded.wasm",
    },
}


def write_libraries(folder: Path) -> None:
    """Writes their files and all the licences, and what each model's entry gains."""
    with installed(HERE) as packages:
        apache = (packages / "@huggingface/tokenizers/LICENSE").read_bytes()
        (folder / "LICENSES.txt").write_bytes((HERE / "credit.txt").read_bytes() + apache)
        entry = {
            group: {
                role: write_download(folder, Path(path).name, (packages / path).read_bytes())
                for role, path in files.items()
            }
            for group, files in FILES.items()
        }
    write_entry(folder, entry)
