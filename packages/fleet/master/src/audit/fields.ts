import type { AuditRecord } from '@saltern/overview';

/** What each field of a record means, for the reference. */
export const AUDIT_FIELDS: Readonly<Record<keyof AuditRecord, string>> = {
  id: 'Unique, also in a cluster.',
  time: 'In UTC.',
  user:
    'Who. A minion is `peer:ID`. The name after `sudo_` comes from `SUDO_USER`, which root can set. A failed ' +
    'login has a name only if the master knows it to be one, since people type passwords there.',
  eauth: 'The way in which they logged in.',
  token: 'The name of their API token.',
  via:
    "`api`; `local` for the master's sockets, which includes an orchestration's steps; `minion`; or `master` " +
    "for the reactor, the schedule and a rollout's own jobs.",
  address: "The client's address, or the one that one of `trusted_proxies` forwards.",
  kind:
    '`job`, `runner`, `wheel`, `key`, `login`, `hook`, `master` or `request`. A record that is `damaged` fits ' +
    'every filter.',
  function: 'What was called.',
  calls:
    'Each function with its arguments. `<redacted>` stands for `pillar`, `stdin`, `env`, `contents`, whatever ' +
    'is named as a password, secret, token or private key, the values given to such functions as `sdb.set`, a ' +
    "URL's login, and shapes such as `password=x`. `<cut>` ends a text at 8,192 characters, and all arguments " +
    'at about 32,000, or 1,000 for a refusal.',
  target: 'The target as it was written.',
  target_type: 'How it was read.',
  minions: 'The minions that it matched. A search shows the first 20, and an export all.',
  minion_count: 'How many there were.',
  jid: 'The id of the job or run.',
  details:
    "Such things as a key's fingerprint, a rollout's health check, a webhook's path or the settings that a " +
    'reload changed.',
  outcome:
    '`started`, `done`, `failed` or `refused`. A job or run is `started`. A runner that then fails or refuses ' +
    'gets a second record.',
  reason: 'Why it failed or was refused.',
  count:
    'The record stands for so many. In an hour a master records 60 refusals of one user or address, and 300 ' +
    'in all, each for strangers, users, peers, keys and open webhooks. It counts the rest, and writes the ' +
    'counts every five minutes. So strangers can add about 4 MB a day.',
};
