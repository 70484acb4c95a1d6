"""The `judgeflow` command."""

import sys


def main() -> None:
    try:
        from judgeflow import cli  # most of the start-up, in which Ctrl-C is as likely as later

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
