# From b6dc79c/log.jsonl:2, turn 1. It expects what the old model did: check that this was right.
name: cancel-order-d1a24e5add
description: Please cancel order A-2077.
tags:
- writes
agent: agent.yaml
prompt: Please cancel order A-2077.
expect:
  calls:
  - tool: cancel_order
    arguments:
      order_id: A-2077
settings:
  max_turns: 9
tools:
- name: cancel_order
  returns: '{"order_id": "A-2077", "status": "cancelled"}'
