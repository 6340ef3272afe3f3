"""The library in the evcxr kernel, and `%%rust` cells in ours."""

import math

import nbformat
import pytest
from support import CACHE, PROJECT, build, execute, program, run

NOTEBOOKS = PROJECT / "scripts/notebooks"


def test_a_plain_build_says_how_to_get_rust_cells(kernel):
    reply, _ = kernel.run("%%rust\nlet x = 1;")
    assert reply["status"] == "error" and "--features rust-cells" in "".join(reply["traceback"])


@pytest.mark.extended
def test_values_show_inline_in_evcxr(no_kernels, monkeypatch):
    cache = CACHE / "evcxr-build"
    cache.mkdir(exist_ok=True)
    monkeypatch.setenv("EVCXR_TMPDIR", str(cache))
    # In a folder of one's own choice, it does not find the standard library by itself.
    monkeypatch.setenv("LD_LIBRARY_PATH", run("rustc", "--print=target-libdir").strip())
    monkeypatch.setenv("JUPYTER_PATH", str(no_kernels))
    run(program("evcxr_jupyter"), "--install")
    notebook = nbformat.read(NOTEBOOKS / "evcxr.ipynb", 4)
    # It is to build the project's own versions of the dependencies, and any earlier build would prune the lock file.
    lock = f':opt 0\nstd::fs::copy("{PROJECT}/Cargo.lock", "{cache}/Cargo.lock").unwrap();'
    notebook.cells.insert(0, nbformat.v4.new_code_cell(lock))
    shown = [output.data.get("text/html", "") for output in execute(notebook, NOTEBOOKS) if "data" in output]
    pedigree, drawing, table, fit, trace, curve = filter(None, shown)
    assert "father" in pedigree and "<table" in pedigree and ">40<" in table
    assert ">0.3<" in fit and f">{math.sqrt(0.3 * 0.7 / 40):.6f}<" in fit
    assert all("data:image/png;base64," in picture for picture in (drawing, trace, curve))


@pytest.fixture(scope="module")
def with_rust_cells():
    return build("--profile=unoptimised", "--features=rust-cells")


@pytest.fixture
def rust_kernel(with_rust_cells, no_kernels, request):
    run(with_rust_cells, "install")
    return request.getfixturevalue("kernel")


@pytest.mark.extended
def test_rust_cells_keep_their_state_and_exchange_values(rust_kernel):
    kernel = rust_kernel
    for cell in nbformat.read(NOTEBOOKS / "rust-cells.ipynb", 4).cells:
        assert cell.cell_type != "code" or kernel.run(cell.source)[0]["status"] == "ok", cell.source
    assert float(kernel.value("scores.lod[0]")) == pytest.approx(math.log10(0.5 * 1.5**7))
    assert kernel.value("[type_of(scores), is_missing(scores.lod[2])]") == '["table", true]'

    kernel.run("let x = [1, 0.1 + 0.2, -inf, NA, NaN];")
    _, outputs = kernel.run('%%rust\nprint!("a"); set("y", get::<Vec<Option<f64>>>("x")); println!("b");')
    assert "".join(output["text"] for output in outputs) == "ab\n"
    assert kernel.value("identical(x, y)") == "true"

    for code, cause in [
        ('let n: u8 = "one";', "line 2: expected `u8`"),
        ('get::<f64>("thetta");', "did you mean `theta`"),
        ('get::<Vec<f64>>("x");', "NA needs an `Option`"),
    ]:
        reply, _ = kernel.run(f"%%rust\n{code}")
        assert reply["status"] == "error" and cause in reply["evalue"]
    assert kernel.value("%%rust\ntheta") == "0.25"

    request = kernel.client.execute('%%rust\nprintln!("going"); while theta > 0.0 {}')
    kernel.until(request, lambda message: message["type"] == "stream")
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request)[0]["ename"] == "KeyboardInterrupt"
    assert kernel.value('%%rust\nget::<f64>("theta")') == "0.25"


@pytest.mark.extended
def test_the_grader_runs_no_rust(with_rust_cells, tmp_path):
    (tmp_path / "hw.rhai").write_text('assignment(#{});\n// %%\nlet done = true;\nquestion("done");')
    (tmp_path / "in").mkdir()
    escape = f'%%rust\nstd::fs::write("{tmp_path}/escaped", "").unwrap();'
    cells = [nbformat.v4.new_code_cell(code) for code in (escape, 'answer("done", true);')]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "in/s1.ipynb")
    run(with_rust_cells, "homework", "grade", "hw.rhai", "in", "--out", "out", cwd=tmp_path)
    assert not (tmp_path / "escaped").exists()
    assert any("Rust cannot run here" in page.read_text() for page in tmp_path.glob("out/**/*.html"))
