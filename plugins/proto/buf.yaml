version: v2
lint:
  use: [STANDARD]
  # The calls share one envelope, whose content the JSON Schemas describe.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
breaking:
  use: [FILE]
