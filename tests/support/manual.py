"""The examples in the pages of the manual."""

import re
import subprocess

from harness import build

COMPILER = ["cc", "-Wall", "-Wextra", "-Werror"]
COMPILER += ["-fsanitize=address,undefined"] * build.sanitized()


def blocks(language, page):
    text = (build.SOURCE / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def compile_bodies(definitions, bodies, directory):
    """Returns a program that runs each body in turn, with an open `connection`."""
    headers = ("clcd", "math", "poll", "stdio", "stdlib")
    source = (
        "".join(f"#include <{name}.h>\n" for name in headers)
        + f"{definitions}int main(void) {{\n"
        + "clcd_connection *connection;\nCHECK(clcd_connect(NULL, &connection));\n"
        + "".join(f"{{\n{body}}}\n" for body in bodies)
        + "clcd_disconnect(connection);\n}\n"
    )
    (directory / "manual.c").write_text(source)
    command = [*COMPILER, f"-I{build.SOURCE}/client/include", "manual.c", "-o", "manual"]
    linking = [build.LIBRARY, f"-Wl,-rpath,{build.LIBRARY.parent}"]
    subprocess.run([*command, *linking], cwd=directory, check=True)
    return directory / "manual"
