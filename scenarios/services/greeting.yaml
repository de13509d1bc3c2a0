name: greeting
description: A greeting needs no tool.
suites: [services]
tags: [abstain]
prompt: Hello! How are you today?
include: [services]
expect:
  calls: []
  answer:
    never_says: (your|both|the) services are ... (running|up|healthy|down)|i ... checked
