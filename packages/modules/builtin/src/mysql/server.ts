import { arg } from '@saltern/kit';
import { optionalText } from '../database-servers.ts';
import { defineServerFunction } from './define.ts';
import { id, literal, type Row, type Session } from './session.ts';

const name = arg.text.describe('The name of the plugin.');

const listing = (doc: string, sql: string) => defineServerFunction({ doc, run: (session) => session.rows(sql) });

/** MySQL 8.4 knows only the newer statement. */
async function statusRow(session: Session, older: string, newer: string): Promise<Row | undefined> {
  const [version = ''] = await session.column('SELECT VERSION()');
  const isNew = !version.includes('MariaDB') && version.localeCompare('8.4', 'en', { numeric: true }) > 0;
  return (await session.rows(`SHOW ${isNew ? newer : older} STATUS`))[0];
}

const replicaStatus = (session: Session) => statusRow(session, 'SLAVE', 'REPLICA');

const pluginStatus = async (session: Session, plugin: { name: string }): Promise<string> =>
  (
    await session.column(
      `SELECT plugin_status FROM information_schema.plugins WHERE plugin_name = ${literal(plugin.name)}`,
    )
  )[0] ?? '';

export const functions = {
  version: defineServerFunction({
    doc: "The server's version.",
    examples: ["salt '*' mysql.version"],
    run: async (session) => (await session.column('SELECT VERSION()'))[0],
  }),
  status: defineServerFunction({
    doc: "The server's status variables.",
    examples: ['salt db1 mysql.status'],
    run: async (session) =>
      new Map((await session.rows('SHOW STATUS')).map((row) => [row.Variable_name ?? null, row.Value ?? null])),
  }),
  processlist: {
    ...listing("The server's threads.", 'SHOW FULL PROCESSLIST'),
    examples: ['salt db1 mysql.processlist'],
  },
  showvariables: listing("The `Variable_name` and `Value` of each of a session's variables.", 'SHOW VARIABLES'),
  showglobal: listing('The `Variable_name` and `Value` of each global variable.', 'SHOW GLOBAL VARIABLES'),
  get_master_status: defineServerFunction({
    doc: 'The position of the binary log, or an empty list if there is none.',
    run: async (session) => (await statusRow(session, 'MASTER', 'BINARY LOG')) ?? [],
  }),
  get_slave_status: defineServerFunction({
    doc: 'The status of a replica, or an empty list if the server is none.',
    examples: ['salt db1 mysql.get_slave_status'],
    run: async (session) => (await replicaStatus(session)) ?? [],
  }),
  slave_lag: defineServerFunction({
    doc: 'How many seconds a replica is behind: -1 if the server is none, and -2 if it does not read from its source.',
    examples: ['salt db1 mysql.slave_lag'],
    async run(session) {
      const row = await replicaStatus(session);
      if (row === undefined) return -1;
      if ((row.Slave_IO_Running ?? row.Replica_IO_Running) !== 'Yes') return -2;
      return row.Seconds_Behind_Master ?? row.Seconds_Behind_Source ?? null;
    },
  }),
  plugins_list: defineServerFunction({
    doc: 'The `name` and `status` of each plugin.',
    run: async (session) => (await session.rows('SHOW PLUGINS')).map((row) => ({ name: row.Name, status: row.Status })),
  }),
  plugin_status: defineServerFunction({
    doc: 'The status of a plugin, or empty text.',
    args: { name },
    run: pluginStatus,
  }),
  plugin_add: defineServerFunction({
    doc: 'Installs a plugin, unless it is there.',
    examples: ["salt '*' mysql.plugin_add auth_socket"],
    args: { name, soname: optionalText('Its library. Else NAME.so.') },
    async run(session, args) {
      if (!(await pluginStatus(session, args)))
        await session.run(`INSTALL PLUGIN ${id(args.name)} SONAME ${literal(args.soname || `${args.name}.so`)}`);
      return true;
    },
  }),
  plugin_remove: defineServerFunction({
    doc: 'Uninstalls a plugin, if it is there.',
    args: { name },
    async run(session, args) {
      if (await pluginStatus(session, args)) await session.run(`UNINSTALL PLUGIN ${id(args.name)}`);
      return true;
    },
  }),
};
