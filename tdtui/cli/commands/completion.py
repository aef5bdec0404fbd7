"""Print the script that makes a shell complete tdtui's words.

bash   add to ~/.bashrc:                   eval "$(tdtui completion bash)"
zsh    add to ~/.zshrc, after compinit:    eval "$(tdtui completion zsh)"
fish   add to ~/.config/fish/config.fish:  tdtui completion fish | source
"""

from argparse import ArgumentParser, Namespace

from tdtui.cli.output import Output

EXAMPLES = ("tdtui completion bash",)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def run(arguments: Namespace) -> Output:
    from argcomplete.shell_integration import shellcode

    return Output(dict, lambda _: shellcode(["tdtui"], shell=arguments.shell))
