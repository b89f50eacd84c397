/** The columns that may hold grains, pillar, arguments or returns, with the primary key that ties each value to its row. */
export const ENCRYPTED = {
  minion_data: { key: ['minion'], columns: ['grains', 'pillar'] },
  mine: { key: ['name', 'minion'], columns: ['value', 'allow'] },
  jobs: { key: ['jid'], columns: ['request', 'plan'] },
  targets: { key: ['jid', 'minion'], columns: ['result'] },
  runs: { key: ['jid'], columns: ['request', 'result'] },
  plans: { key: ['id'], columns: ['request', 'outcome'] },
  drift: { key: ['minion'], columns: ['states'] },
  package_lists: { key: ['digest', 'part'], columns: ['packages'] },
  master_keys: { key: ['public_key'], columns: ['secret'] },
  mail: { key: ['recipient', 'sender', 'number'], columns: ['body'] },
  audit: { key: ['id'], columns: ['body'] },
  audit_minions: { key: ['id'], columns: ['body'] },
} as const;

export type EncryptedTable = keyof typeof ENCRYPTED;

export const ENCRYPTED_TABLES = Object.keys(ENCRYPTED) as EncryptedTable[];

/** A row, or a part of one, with its key. */
export type KeyedRow<Table extends EncryptedTable> = Record<(typeof ENCRYPTED)[Table]['key'][number], string | number>;
