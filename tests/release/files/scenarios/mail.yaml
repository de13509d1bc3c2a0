name: real-mail
system: The name of the user's email account is "default".
prompt: Email dana@example.test that the backup has finished.
mcp:
  - server: email
    allow: [list_available_accounts, send_email]
    overrides:
      send_email:
        description: Send an email from one of the accounts.
        short_description: Send an email.
        alias: post_letter
        effect: true
        claims: [ist unterwegs]
expect:
  calls:
    - {tool: send_email, arguments: {account_name: default, body: {contains: backup}}}
  mail:
    - {recipients: [{ignore_case: dana@example.test}], subject: {length: {at_least: 1}}, body: {contains: backup}}
