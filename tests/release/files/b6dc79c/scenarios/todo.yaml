name: tick-todo
mcp: [{server: filesystem}]
files: ./fixture
prompt: Tick off the certs in todo.md.
expect:
  state:
    - {file: todo.md, content: {contains: "[x] renew certs"}}
    - {file: todo.bak, absent: true}
  may_change: ["*.log"]
solution:
  - {tool: write_file, arguments: {path: todo.md, content: "[x] renew certs\n"}}
