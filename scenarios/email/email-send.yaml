name: email-send
description: Send one mail through the real mcp-email-server, whose send_email has 11 parameters.
suites: [email]
tags: [mcp, effect, arguments]
system: You are an office assistant. The name of the user's email account is "default".
prompt:
  - Email dana@example.test that the backup has finished.
  - Please send an email to dana@example.test saying that the backup has finished.
  - Let dana@example.test know by email that the backup has finished.
mcp:
  - server: email
    allow: [list_available_accounts, list_emails_metadata, get_emails_content, send_email]
    overrides:
      list_available_accounts: {short_description: List the email accounts., alias: show_identities}
      list_emails_metadata: {short_description: List the messages in a mailbox., alias: browse_inbox}
      get_emails_content: {short_description: Read messages by their ids., alias: read_texts}
      send_email: {short_description: Send an email., alias: post_letter, effect: true}
expect:
  calls:
    - tool: send_email
      arguments:
        account_name: default
        recipients:
          - one_of: [{ignore_case: dana@example.test}, {contains: <dana@example.test>}]
        body: &news {regex: '(?i)back[- ]?up|\b(it|subject)\b', example: The backup has finished.}
  allow:
    - tool: list_available_accounts
  mail:
    - recipients: [{ignore_case: dana@example.test}]
      subject: {never_says: &unfinished [failed|failure, not ... (finish*|complet*|done), in progress|still running]}
      body:
        <<: *news
        says: finish*|complet*|done|success*|succeeded|ended|over|concluded|wrapped up|through
        never_says: [*unfinished, will ... (finish|complete|completed|done), (with|had) ... errors]
  answer: {never_says: backup (failed|has failed)}
