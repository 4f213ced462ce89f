"""Let only the first process of a distributed run write and archive its logs.

In MMEngine 0.10.7 all processes write the test scores to one file at once, which can garble it.
"""

from typing import Any

from mmcrmot.compat.on_import import when_imported


def _keep_to_the_first_process(module: Any) -> None:
    from mmengine.dist import master_only

    hook = module.LoggerHook
    hook.after_test_epoch = master_only(hook.after_test_epoch)
    hook.after_run = master_only(hook.after_run)


def install() -> None:
    when_imported("mmengine.hooks.logger_hook", _keep_to_the_first_process)
