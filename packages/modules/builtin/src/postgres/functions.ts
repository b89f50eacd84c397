import { arg } from '@saltern/kit';
import { defineServerFunction, LOGIN } from './define.ts';
import { rowsOf, rowsOfScript } from './psql.ts';
import { literal } from './sql.ts';

export const functions = {
  version: defineServerFunction({
    doc: "The server's version.",
    examples: ["salt '*' postgres.version"],
    run: async (_, server, context) =>
      (await rowsOf(context, server, "SELECT current_setting('server_version') AS version"))[0]?.version,
  }),
  psql_query: defineServerFunction({
    doc: 'The rows of a query, each a mapping of texts. A statement that writes needs `RETURNING`.',
    examples: ["salt '*' postgres.psql_query 'select count(*) from orders' maintenance_db=shop"],
    args: {
      query: arg.text.describe('The SQL.'),
      write: arg.flag.default(false).describe('Allow writing where transactions are read-only by default.'),
    },
    order: `query ${LOGIN} write`,
    run({ query, write }, server, context) {
      const copy = literal(`COPY (${query.trim().replace(/;+$/, '')}\n) TO STDOUT CSV HEADER`);
      // By \gexec the text reaches the server as it is, and psql finds no commands of its own in it.
      const text = `SET datestyle = ISO, MDY; BEGIN${write ? ' READ WRITE' : ''}; SELECT ${copy} \\gexec\nCOMMIT;`;
      return rowsOfScript(context, server, text);
    },
  }),
};
