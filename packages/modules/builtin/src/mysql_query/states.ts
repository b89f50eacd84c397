import {
  type Applied,
  type ApplyContext,
  arg,
  defineState,
  isFile,
  type Plan,
  perform,
  type ReadContext,
  refused,
  type Step,
  settled,
  step,
} from '@saltern/kit';
import { isMapping, type LooseRecord, type Mapping, mapping, str } from '@saltern/values';
import * as z from 'zod';
import { optionalText, reading, Unreachable } from '../database-servers.ts';
import { readDatabase } from '../mysql/databases.ts';
import { connectionArgs } from '../mysql/login.ts';
import {
  databaseArg,
  fileResult,
  queryArg,
  queryFileArg,
  queryResult,
  readQueryFile,
  runQuery,
} from '../mysql/queries.ts';
import { withServer } from '../mysql/session.ts';

const first = { name: arg.text.describe('Any name.'), database: databaseArg };
const outputArgs = {
  output: optionalText('A file to write the result to, or `grain`.'),
  grain: optionalText('The grain to store it in.'),
  key: optionalText('The key in that grain.'),
  overwrite: arg.flag.default(true).describe('If False, the query does not run once that file or grain exists.'),
};
const { client_flags, ...otherConnectionArgs } = connectionArgs;
const last = {
  check_db_exists: arg.flag.default(true).describe('First make sure that the database exists.'),
  client_flags,
  ...otherConnectionArgs,
};

type Args = z.output<z.ZodObject<typeof first & typeof outputArgs & typeof last>>;

interface QueryStep extends Step {
  readonly args: Args;
  readonly sql: string;
  readonly isFile: boolean;
}

const grainPath = ({ grain, key }: Args): string => (key === undefined ? `${grain}` : `${grain}:${key}`);

async function isStored(context: ReadContext, { output, grain = '', key }: Args): Promise<boolean> {
  if (output !== 'grain') return output !== undefined && isFile(context.host.files, output);
  const value = (await context.grains()).get(grain);
  return key === undefined ? value !== undefined : isMapping(value) && value.has(key);
}

async function inspect(args: Args, context: ReadContext, readSql: () => Promise<string>) {
  if (!args.overwrite && (await isStored(context, args))) return undefined;
  return reading(async () => {
    const sql = await readSql();
    if (args.check_db_exists && !(await withServer(context, args, (session) => readDatabase(session, args.database))))
      throw new Unreachable(`Database ${args.database} is not present`);
    return sql;
  });
}

function plan(args: Args, seen: Awaited<ReturnType<typeof inspect>>, isFile: boolean): Plan<QueryStep> {
  const { output } = args;
  const isGrain = output === 'grain';
  if (isGrain && args.grain === undefined) return refused("Error: output type 'grain' needs the grain parameter");
  if (seen === undefined)
    return settled(`No execution needed. ${isGrain ? `Grain ${grainPath(args)}` : `File ${output}`} already set`);
  const place = isGrain ? `grain: ${grainPath(args)}` : output;
  const changes = { query: place ? `Executed. Output into ${place}` : 'Executed' };
  const would = `Query would execute, ${place ? `storing result in ${isGrain ? '' : 'file: '}${place}` : 'not storing result'}`;
  return {
    steps: [{ args, sql: seen.found ?? '', isFile, changes, preview: {} }],
    would: seen.unmet ?? would,
    did: '',
    unmet: seen.unmet,
  };
}

async function apply({ args, sql, isFile }: QueryStep, context: ApplyContext): Promise<Applied> {
  const answer = await runQuery(context, args, sql);
  const tables = isFile ? answer.tables : answer.tables.slice(0, 1);
  const rows = tables.flatMap(({ columns = [], rows }) =>
    rows.map((row): Mapping => new Map(columns.map((name, at) => [name, row[at] ?? null]))),
  );
  const summary: LooseRecord = (isFile ? fileResult : queryResult)(answer);
  const result = mapping({ ...summary, results: tables.length > 0 ? rows : undefined });
  const { output, grain = '', key } = args;
  if (output === 'grain') {
    await context.changeGrains((grains) => {
      const others = grains.get(grain);
      return new Map([
        [grain, key === undefined ? result : new Map([...(isMapping(others) ? others : []), [key, result]])],
      ]);
    });
  } else if (output !== undefined) {
    const lines = (tables.length > 0 ? rows : [result]).flatMap((row) =>
      Array.from(row, ([name, value]) => `${str(name)}:${str(value)}\n`),
    );
    await perform(context, [step.write(output, lines.join(''))]);
  }
  return { comment: str(result) };
}

export const states = {
  run: defineState({
    doc:
      'Runs SQL, on every run unless `overwrite` or a guard says otherwise. Its result is the comment.\n\n' +
      'All statements run in one session, and the first that fails ends it. `LOAD DATA LOCAL` is refused.',
    examples: ['empty the cache:\n  mysql_query.run:\n    - database: wiki\n    - query: truncate table cache'],
    undoable: 'no',
    args: z.object({ ...first, query: queryArg, ...outputArgs, ...last }),
    inspect: (args, context) => inspect(args, context, async () => args.query),
    plan: (args, seen) => plan(args, seen, false),
    apply,
  }),
  run_file: defineState({
    doc:
      'As `mysql_query.run`, for a file of SQL.\n\n' +
      "The file must be UTF-8 and fit the server's `max_allowed_packet`. It needs no `DELIMITER` lines, and " +
      'may not have any.',
    examples: [
      'load the schema:\n  mysql_query.run_file:\n    - database: wiki\n    - query_file: salt://wiki/schema.sql\n    - output: /var/lib/wiki-loaded\n    - overwrite: False',
    ],
    undoable: 'no',
    args: z.object({
      ...first,
      query_file: queryFileArg,
      ...outputArgs,
      saltenv: optionalText('The environment of a `salt://` file.'),
      ...last,
    }),
    inspect: (args, context) => inspect(args, context, () => readQueryFile(context, args.query_file, args.saltenv)),
    plan: (args, seen) => plan(args, seen, true),
    apply,
  }),
};
