# Imported with tools d02ba6dba3 and system prompt 8d0815558c. Keep this line: later imports find the file by it.
# `effect` and `read_only` are guessed from each tool's name. Any read-only call is allowed.
system:
  file: system.md
allow: read_only
tools:
- name: get_order
  description: Look up an order.
  parameters:
    type: object
    properties:
      order_id:
        type: string
    required:
    - order_id
  read_only: true
  error: No result is available for these arguments.
- name: cancel_order
  description: Cancel an order that has not shipped.
  parameters:
    type: object
    properties:
      order_id:
        type: string
    required:
    - order_id
  effect: true
- name: change_address
  description: Change where an order is delivered.
  parameters:
    type: object
    properties:
      order_id:
        type: string
      address:
        type: string
    required:
    - order_id
    - address
  effect: true
