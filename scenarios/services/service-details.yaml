name: service-details
description: Choose among three tools, fill in one argument, and use the result.
suites: [services]
tags: [choice]
prompt: Tell me about the ollama service
include: [services]
expect:
  calls:
    - tool: get_service_details
      arguments: {service_name: {ignore_case: ollama}}
  answer: {contains_number: 11434}
