# @package arbiter.policy.imap.bot_policy
defaults:
  - schema@_here_
  - _self_

# The agent reads and searches INBOX, sees no other folder and changes nothing.
folder_access:
  rules:
    - deny_glob: "*"
    - allow_exact: INBOX
operation_defaults:
  read: allow
