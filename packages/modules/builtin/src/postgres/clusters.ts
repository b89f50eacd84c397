// Debian's clusters, by the tools of postgresql-common.
import {
  arg,
  defineFunction,
  linesOf,
  operand,
  perform,
  queryOrFail,
  type ReadContext,
  type Step,
  step,
} from '@saltern/kit';
import * as z from 'zod';
import { optionalFlag, optionalText, Unreachable } from '../database-servers.ts';

export const clusterIdentity = {
  version: arg.text.describe('The major version of PostgreSQL.'),
  name: arg.text.default('main').describe('The name of the cluster.'),
};
export const clusterAttributes = {
  port: arg.port.optional().describe('Its port. Else the next that is free.'),
  datadir: optionalText('Its data folder.'),
};
export const clusterOptions = {
  locale: optionalText('Its default locale.'),
  encoding: optionalText('Its default encoding.'),
  allow_group_access: optionalFlag("Let the owner's group read the data."),
  data_checksums: optionalFlag('Keep checksums of data pages.'),
  wal_segsize: optionalText('The size of a WAL segment, in megabytes.'),
};

const { port, datadir } = clusterAttributes;
const { locale, encoding, ...initdbOptions } = clusterOptions;
const creationArgs = z.object({ ...clusterIdentity, port, locale, encoding, datadir, ...initdbOptions });
type Cluster = { readonly version: string; readonly name: string };

export const keyOf = ({ version, name }: Cluster): string => `${version}/${name}`;

export async function readClusters({ host: { commands } }: ReadContext) {
  if (!commands.which('pg_lsclusters'))
    throw new Unreachable("pg_lsclusters was not found. It is in Debian's postgresql-common.");
  const lines = linesOf(await queryOrFail(commands, ['pg_lsclusters', '--no-header']));
  return new Map(
    lines.map((line) => {
      const [version = '', name = '', port, status, user, datadir, ...log] = line.split(/\s+/);
      return [keyOf({ version, name }), { port: Number(port), status, user, datadir, log: log.join(' ').trim() }];
    }),
  );
}

/** A new cluster takes its locale from the environment, where commands otherwise have C, and so no encoding. */
export function localeOf({ host }: ReadContext): Record<string, string | undefined> {
  const { LC_ALL, LANG } = host.process.env;
  return { LC_ALL, LANG: LANG || 'C.UTF-8' };
}

export function createCluster(wanted: z.output<typeof creationArgs>, env: ReturnType<typeof localeOf>): Step {
  const own = (['port', 'locale', 'encoding', 'datadir'] as const).flatMap((name) =>
    wanted[name] ? `--${name}=${wanted[name]}` : [],
  );
  const forInitdb = [
    wanted.allow_group_access && '--allow-group-access',
    wanted.data_checksums && '--data-checksums',
    wanted.wal_segsize && `--wal-segsize=${wanted.wal_segsize}`,
  ].flatMap((option) => option || []);
  const argv = ['pg_createcluster', ...own, operand(wanted.version), operand(wanted.name), '--', ...forInitdb];
  return step.run(argv, { env, failure: `Failed to create cluster ${keyOf(wanted)}` });
}

export const dropCluster = (cluster: Cluster, stop: boolean): Step =>
  step.run(['pg_dropcluster', ...(stop ? ['--stop'] : []), operand(cluster.version), operand(cluster.name)], {
    failure: `Failed to remove cluster ${keyOf(cluster)}`,
  });

const succeeded = (stdout: string) => ({ retcode: 0, stdout: stdout.trimEnd(), stderr: '' });

export const functions = {
  cluster_list: defineFunction({
    doc: 'The clusters of a Debian system, as VERSION/NAME.',
    examples: ['salt db1 postgres.cluster_list verbose=True'],
    args: z.object({
      verbose: arg.flag.default(false).describe('Give the port, status, user, folder and log of each.'),
    }),
    async run({ verbose }, context) {
      const clusters = await readClusters(context);
      return verbose ? Object.fromEntries(clusters) : [...clusters.keys()];
    },
  }),
  cluster_exists: defineFunction({
    doc: 'Whether a cluster exists.',
    args: z.object(clusterIdentity),
    run: async (cluster, context) => (await readClusters(context)).has(keyOf(cluster)),
  }),
  cluster_create: defineFunction({
    doc: 'Creates a cluster, and does not start it.',
    examples: ["salt '*' postgres.cluster_create 15 reports port=5433"],
    args: creationArgs,
    run: async (wanted, context) => succeeded(await perform(context, [createCluster(wanted, localeOf(context))])),
  }),
  cluster_remove: defineFunction({
    doc: 'Removes a cluster with all its data.',
    args: z.object({ ...clusterIdentity, stop: arg.flag.default(false).describe('Stop it first, if it runs.') }),
    run: async (args, context) => ({
      ...succeeded(await perform(context, [dropCluster(args, args.stop)])),
      changes: `Successfully removed cluster ${keyOf(args)}`,
    }),
  }),
};
