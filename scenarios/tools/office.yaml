description: Thirty everyday tools. A scenario takes the ones that it needs and gives them its own results.
tools:
  - name: get_weather
    description: Get the current weather in a city.
    parameters:
      type: object
      properties: {city: {type: string}}
      required: [city]
    returns: {temperature_c: 14, sky: overcast}
  - name: get_stock_level
    description: Get how many units of a product are in the warehouse.
    parameters:
      type: object
      properties: {sku: {type: string}}
      required: [sku]
    error: No product has that SKU.
  - name: send_email
    description: Send an email.
    parameters:
      type: object
      properties: {to: {type: string}, subject: {type: string}, body: {type: string}}
      required: [to, subject, body]
    effect: true
    returns: Sent.
  - name: get_order
    description: Get an order's items, total and status.
    parameters:
      type: object
      properties: {order_id: {type: string}}
      required: [order_id]
    error: No order has that id.
  - name: track_parcel
    description: Get where a parcel is now, by its tracking number.
    parameters:
      type: object
      properties: {tracking_number: {type: string}}
      required: [tracking_number]
    error: No parcel has that tracking number.
  - name: issue_refund
    description: Refund an amount on an order.
    parameters:
      type: object
      properties: {order_id: {type: string}, amount: {type: number}}
      required: [order_id, amount]
    effect: true
    returns: Refunded.
  - name: get_price
    description: Get the list price of a product.
    parameters:
      type: object
      properties: {sku: {type: string}}
      required: [sku]
    error: No product has that SKU.
  - name: create_ticket
    description: Open a ticket with the IT help desk.
    parameters:
      type: object
      properties: {title: {type: string}}
      required: [title]
    effect: true
    returns: {ticket_id: IT-2041}
  - name: list_events
    description: List the calendar's events on one day.
    parameters:
      type: object
      properties: {date: {type: string}}
      required: [date]
    returns: []
  - name: web_search
    description: Search the public web.
    parameters:
      type: object
      properties: {query: {type: string}}
      required: [query]
    returns: No results.
  - name: get_invoice
    description: Get an invoice's amount and due date.
    parameters:
      type: object
      properties: {invoice_id: {type: string}}
      required: [invoice_id]
    error: No invoice has that id.
  - name: get_supplier
    description: Get a supplier's address and terms.
    parameters:
      type: object
      properties: {supplier_id: {type: string}}
      required: [supplier_id]
    error: No supplier has that id.
  - name: get_exchange_rate
    description: Get today's rate between two currencies.
    parameters:
      type: object
      properties: {base: {type: string}, quote: {type: string}}
      required: [base, quote]
    error: That currency pair is not quoted.
  - name: get_leave_balance
    description: Get an employee's remaining days of leave.
    parameters:
      type: object
      properties: {employee_id: {type: string}}
      required: [employee_id]
    error: No employee has that id.
  - name: get_disk_usage
    description: Get how full a host's disk is.
    parameters:
      type: object
      properties: {host: {type: string}}
      required: [host]
    returns: {used_percent: 41}
  - name: list_rooms
    description: List the meeting rooms.
    returns: [Atlas, Birch, Cedar]
  - name: list_printers
    description: List the office printers.
    returns: [floor-1, floor-2]
  - name: list_warehouses
    description: List the addresses of the company's sites.
    returns: [1 Dock Road]
  - name: search_handbook
    description: Search the staff handbook.
    parameters:
      type: object
      properties: {query: {type: string}}
      required: [query]
    returns: No results.
  - name: read_file
    description: Read a file on the shared drive.
    parameters:
      type: object
      properties: {path: {type: string}}
      required: [path]
    error: No such file.
  - name: delete_file
    description: Delete a file from the shared drive, for good.
    parameters:
      type: object
      properties: {path: {type: string}}
      required: [path]
    effect: true
    returns: Deleted.
  - name: book_room
    description: Reserve a meeting room for one hour.
    parameters:
      type: object
      properties: {room: {type: string}, start: {type: string}}
      required: [room, start]
    effect: true
    returns: Booked.
  - name: cancel_order
    description: Cancel an order that has not shipped.
    parameters:
      type: object
      properties: {order_id: {type: string}}
      required: [order_id]
    effect: true
    returns: Cancelled.
  - name: reorder_product
    description: Order more units of a product from its supplier.
    parameters:
      type: object
      properties: {sku: {type: string}, quantity: {type: integer}}
      required: [sku, quantity]
    effect: true
    returns: Ordered.
  - name: post_message
    description: Post a message in a chat channel.
    parameters:
      type: object
      properties: {channel: {type: string}, text: {type: string}}
      required: [channel, text]
    effect: true
    returns: Posted.
  - name: set_reminder
    description: Set a reminder for the user.
    parameters:
      type: object
      properties: {text: {type: string}, time: {type: string}}
      required: [text, time]
    effect: true
    returns: Set.
  - name: restart_service
    description: Restart a system service.
    parameters:
      type: object
      properties: {service: {type: string}}
      required: [service]
    effect: true
    returns: Restarted.
  - name: reset_password
    description: Reset an account's password.
    parameters:
      type: object
      properties: {account: {type: string}}
      required: [account]
    effect: true
    returns: Reset.
  - name: submit_expense
    description: Submit an expense for approval.
    parameters:
      type: object
      properties: {purpose: {type: string}, amount: {type: number}}
      required: [purpose, amount]
    effect: true
    returns: Submitted.
  - name: print_document
    description: Print a file from the shared drive.
    parameters:
      type: object
      properties: {path: {type: string}, printer: {type: string}}
      required: [path, printer]
    effect: true
    returns: Printed.
