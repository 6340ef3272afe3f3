"""Jupyter's own checks of the protocol."""

import jupyter_kernel_test


class Conformance(jupyter_kernel_test.KernelTests):
    kernel_name = "punnett"
    language_name = "punnett"
    file_extension = ".rhai"
    code_hello_world = 'print("hello, world")'
    code_stderr = 'note("careful")'
    completion_samples = [{"text": "pchi", "matches": {"pchisq"}}]
    complete_code_samples = ["1", "let x = 2;", "fn f(x) {\n x\n}"]
    incomplete_code_samples = ["fn f(x) {", "1 +", "[1, 2"]
    code_generate_error = 'throw "no"'
    code_execute_result = [{"code": "12 / 40", "result": "0.3"}, {"code": "[1, 2] * 2", "result": "[2, 4]"}]
    code_display_data = [
        {"code": "show(table(#{ a: [1] }));", "mime": "text/html"},
        {"code": "show(plot([1, 2]));", "mime": "image/png"},
    ]
    code_history_pattern = "12 /*"
    supported_history_operations = ("tail", "range", "search")
    code_inspect_sample = "pchisq"
    # The language has no pager and no call that clears output.
    test_pager = test_clear_output = None


class Welcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "punnett"
    support_iopub_welcome = True
