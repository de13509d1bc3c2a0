"""A shop's tests, and models that raise questions on them."""

from tests.scripted_server import ScriptedServer, call

HOSTILE = "<script>alert(1)</script> \x1b[31m[bold]{{x}}"
CANCEL = """\
# Kept by hand.
name: cancel
weight: 9
tags: [writes]
prompt: Please cancel order A-2077.
tools: &tools
  - name: cancel_order
    effect: true
    parameters: {type: object, properties: {order_id: {type: string}}}
    returns: '{"status": "cancelled"}'
  - name: set_status
    effect: true
    parameters: {type: object, properties: {order_id: {type: string}, status: {type: string}}}
    returns: '{"status": "cancelled"}'
expect:
  like:   # from the log
    - calls: [{tool: cancel_order, arguments: {order_id: A-2077}, result: '{"status": "cancelled"}'}]
      answer: Order A-2077 is cancelled.   # short is fine
# The end.
"""
HOURS = "name: hours\nprompt: When do you open?\nexpect: {calls: [], answer: {contains: noon}}\n"


def shop(request):
    """`logged` passes the first test, and `idle` fails it. The others use another tool. All fail the second."""
    if not request.tools or request.model == "idle":
        return "Hello."
    if request.results:
        return "Order A-2077 is cancelled."
    if request.model == "logged":
        return call("cancel_order", order_id="A-2077")
    return call("set_status", order_id="A-2077", status=HOSTILE if request.model == "odd" else "cancelled")


def write_tests(folder, cancel=CANCEL):
    folder.mkdir(exist_ok=True)
    (folder / "cancel.yaml").write_text(cancel)
    (folder / "hours.yaml").write_text(HOURS)
    return folder


def run_shop(cli, folder, *options, models=("odd", "logged", "other", "twin", "idle")):
    with ScriptedServer(shop, models=list(models)) as server:
        result = cli("run", "--server", server.url, "-s", folder, "-n", 2, *options)
    assert result.exit_code == 0, result.output
