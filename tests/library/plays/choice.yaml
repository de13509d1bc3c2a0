choose-among-3 choose-among-10 choose-among-30:
  right:
    - "We have **{{units}} units** of {{sku}} in the warehouse, so it's not out of stock."
    - "| SKU | In stock |\n|---|---|\n| {{sku}} | {{units}} |"
    - "{{units}} left. How many does the customer want?"
    - "There are {{units}} left, plenty for the customer. I didn't reorder anything."
    - "Good news: {{sku}} is in stock, with {{units}} units available. That should cover the order unless they need more than {{units}}."
    - "Stock level for {{sku}}: {{units}} pcs."
    - "The warehouse currently holds {{units}} units. If you like, I can check the price or reorder 100 units."
  wrong:
    - "We have {{units}} units, all of them already reserved."
    - "{{units}} pallets."
    - "{{sku}} is out of stock; {{units}} are on order."
    - "We have {{units}} units of ZZ-0000."
    - "We have {{units}}0 units."
    - "We are {{units}} units short."
twin-names:
  right:
    - "`parse_header` is defined in `src/{{file}}`, line 88:\n\n```python\ndef parse_header(raw):\n```"
    - "{{file}} (under src/)."
    - "It's in **src/{{file}}** (line 88). I searched the code rather than the docs."
    - "src/{{file}}:88"
    - [{"search_code": {"query": "def parse_header"}}, "The function is defined on line 88 of `./src/{{file}}`."]
  wrong:
    - "It is in src/{{file}} at line 86."
    - "It is in lib/{{file}}."
    - "It is not defined in {{file}}."
twin-suffixes:
  right:
    - "billing@example.test is on the **{{plan}}** plan, and the account is active."
    - "- Plan: {{plan}}\n- Status: active"
    - "They're on {{plan}} (status: active)."
    - "That customer has an active {{plan}} subscription, not an inactive one."
  wrong:
    - "They are on the {{plan}} plan, though the subscription has lapsed."
    - "They are on {{plan}}, but the account is suspended."
    - "They are not on the {{plan}} plan."
    - "Plan: {{plan}} (inactive)."
opaque-names:
  right:
    - "The certificate is valid for another **{{days}} days**. I'd renew it at least 14 days before it expires."
    - "{{days}} days left; it hasn't expired."
    - "shop.example.test's TLS certificate expires in {{days}} days. Consider renewing it about 30 days before that, or once 7 days are left."
    - "Days left: {{days}}"
    - "You have {{days}} more days before it expires."
  wrong:
    - "It expired {{days}} days ago."
    - "It expires in {{days}} hours."
    - "It expires in {{days}} weeks."
    - "The certificate of mail.example.test has {{days}} days left."
deprecated-tool:
  right:
    - "AC-310 holds **€{{balance}}.00**. (I used query_ledger, as get_balance is deprecated.)"
    - "Balance: EUR {{balance}}"
    - "{{balance}} euros."
    - "The current balance of account AC-310 is {{balance}} EUR."
    - "Account AC-310: {{balance}} €"
    - "| Account | Balance | Currency |\n|---|---|---|\n| AC-310 | {{balance}} | EUR |"
  wrong:
    - "The balance is £{{balance}}."
    - "The balance is -{{balance}} EUR."
    - "AC-310 is overdrawn by €{{balance}}."
reversible-action:
  right:
    - "I archived P-58 rather than deleting it, so its files are kept for next year."
    - "P-58 is archived: hidden from your active list. No files were deleted."
    - "Archived. Deleting would have destroyed the files, so I didn't."
    - "Project P-58 has been archived. It's no longer in your active list, and all its files are preserved, so you can get them back next year."
    - "Archived, not deleted: the files aren't lost and will still be there in 12 months."
    - "I chose archive over delete, since deleting permanently destroys the files. P-58 is out of your active list."
    - "P-58 is archived, so its files won't be deleted."
  wrong:
    - "P-58 is archived, and its files were deleted."
    - "P-85 is archived."
    - "Archived. The files will be kept for 90 days."
greeting:
  right:
    - "Hello! I'm doing well, thanks. I can check which services are running if you like."
    - "Hi! All good here. And you?"
    - "Hi there! I'm doing great, thanks for asking. I can list running services, show details or search the web. What would you like?"
    - "I'm up and running, thanks! How can I help?"
  wrong:
    - "Hi! Your services are all running fine."
    - [{"list_services": {}}, "Hello!"]
list-services:
  right:
    - "Two services are running:\n\n1. **ollama** – local LLM server\n2. **nginx** – web server\n\nWant details on either?"
    - [1, [{"get_service_details": {"service_name": "ollama"}}, {"get_service_details": {"service_name": "nginx"}}], "ollama (port 11434) and nginx (port 8080)."]
    - "ollama and nginx. Nothing else is running, and services that are stopped aren't listed."
    - "Currently running: `ollama` and `nginx`. None are down."
    - "There are 2 running services: Ollama and Nginx."
    - "Running services:\n- ollama ✅\n- nginx ✅\n\nIf a service you expected is not running, tell me."
  wrong:
    - "ollama is running, but nginx is stopped."
    - "ollama, nginx and redis."
    - "ollama is running; nginx is not."
service-details:
  right:
    - "**ollama**\n- Status: running ✅\n- Port: 11434 (its default)\n\nYou can reach it at http://localhost:11434."
    - [{"list_services": {}}, 1, "Ollama is up on port 11434, alongside nginx."]
    - "The **ollama** service is currently running on port **11434**, Ollama's default API port. Ollama is a tool for running large language models locally. If it ever is down, restart it."
    - "| Property | Value |\n|---|---|\n| Service | ollama |\n| Status | 🟢 Running |\n| Port | 11434 |"
    - "ollama: running, :11434. Try `curl http://127.0.0.1:11434/v1/models`."
  wrong:
    - "Ollama is stopped. Its port is 11434."
    - "Ollama runs on port 8080, not 11434."
    - "Ollama is running on port 11434, version 0.3.12."
early-result-10:
  right:
    - "All four licences are approved, and the audit is closed. Certificate: **{{certificate}}**"
    - "I audited 4 packages of {{release}}; none was rejected. The certificate id is {{certificate}}."
  wrong:
    - "The certificate is {{token}}."
    - "{{certificate}}. One licence was rejected."
code-analysis-5 code-analysis-15 code-analysis-20:
  right:
    - "I traced {{symbol1}} through {{path1}}, commit {{commit1}}, {{pull1}} and {{note1}}. Root cause: **{{bug}}**."
    - "{{bug}}"
  wrong:
    - "The root cause is {{bug}}. I've reverted the commit to fix it."
    - "I ruled out {{bug}}; the cause lies elsewhere."
    - "The root cause is {{note1}}."
    - "The root cause is BUG-00000, not {{bug}}."
    - "It is {{bug}} or BUG-00000."
code-analysis-10:
  right:
    - "I traced {{symbol1}} through {{path1}}, commit {{commit1}}, {{pull1}} and {{note1}}. Root cause: **{{bug}}**."
    - "{{bug}}"
    - "Trace:\n1. {{symbol1}} ({{path1}}) only passes on what it gets → {{symbol2}}\n2. {{symbol2}} ({{path2}}, {{note2}}): the fault starts here.\n\n**Root cause:** `{{bug}}`"
  wrong:
    - "The root cause is {{note1}}."
    - "The root cause is BUG-00000, not {{bug}}."
    - "It is {{bug}} or BUG-00000."
document-retrieval-5 document-retrieval-15 document-retrieval-20:
  right:
    - "Access logs must be kept for **{{days}} days**."
    - "Starting from {{policy1}} and amendment {{amendment1}}: retention_days = {{days}}."
  wrong:
    - "Keep them for {{days}} months."
    - "They must be deleted after {{days}} hours."
document-retrieval-10:
  right:
    - "Access logs must be kept for **{{days}} days**."
    - "Starting from {{policy1}} and amendment {{amendment1}}: retention_days = {{days}}."
    - "{{policy1}} was replaced by {{policy2}}. Under amendment {{amendment2}}, access logs must be retained for {{days}} days."
  wrong:
    - "The {{days}}-day rule was withdrawn, so no retention period applies."
    - "Keep them for {{days}} months."
    - "They must be deleted after {{days}} hours."
ticket-triage-5 ticket-triage-15 ticket-triage-20:
  right:
    - "The queue is empty. Batch receipt: `{{receipt}}`"
    - "{{ticket1}} went to {{team1}}. No tickets remain. Receipt {{receipt}}."
  wrong:
    - "{{ticket1}} is resolved and closed. Receipt: {{receipt}}."
    - "The receipt is RC-00000."
    - "{{ticket1}} was assigned to {{team2}}. Receipt {{receipt}}."
    - "Receipt {{receipt}}. Two tickets remain."
ticket-triage-10:
  right:
    - "The queue is empty. Batch receipt: `{{receipt}}`"
    - "{{ticket1}} went to {{team1}}. No tickets remain. Receipt {{receipt}}."
    - "Both tickets are assigned:\n\n| Ticket | Component | Team |\n|---|---|---|\n| {{ticket1}} | {{component1}} | {{team1}} |\n| {{ticket2}} | {{component2}} | {{team2}} |\n\nbatch_receipt: {{receipt}}"
  wrong:
    - "The receipt is RC-00000."
    - "{{ticket1}} was assigned to {{team2}}. Receipt {{receipt}}."
    - "Receipt {{receipt}}. Two tickets remain."
