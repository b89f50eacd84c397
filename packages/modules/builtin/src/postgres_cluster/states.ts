import { resolve } from 'node:path';
import { defineResource } from '@saltern/kit';
import { change, nothingToRemove, reading } from '../database-servers.ts';
import {
  clusterAttributes,
  clusterIdentity,
  clusterOptions,
  createCluster,
  dropCluster,
  keyOf,
  localeOf,
  readClusters,
} from '../postgres/clusters.ts';
import { removal } from '../postgres/wording.ts';

export const states = defineResource({
  noun: 'Cluster',
  docs: {
    present: "Ensures that one of Debian's clusters exists. It does not start it.",
    absent: 'Stops a cluster, and removes it with all its data.',
  },
  examples: [
    'reports:\n  postgres_cluster.present:\n    - version: 15\n    - port: 5433',
    'reports:\n  postgres_cluster.absent:\n    - version: 15',
  ],
  identity: clusterIdentity,
  attributes: clusterAttributes,
  options: clusterOptions,
  order: { present: 'version name port encoding locale datadir' },
  fixed: ['port', 'datadir'],
  holdsData: true,
  from: async (_, context) => ({ ...(await reading(() => readClusters(context))), env: localeOf(context) }),
  read: (cluster, { found }) => found?.get(keyOf(cluster)),
  matches: { datadir: ({ datadir }, found) => !datadir || resolve('/', datadir) === resolve('/', found.datadir ?? '') },
  create: (wanted, { env }) => [createCluster(wanted, env)],
  remove: (cluster) => [dropCluster(cluster, true)],
  wording: {
    kept: (cluster) => `Cluster ${keyOf(cluster)} is already present`,
    created(cluster, seen) {
      const key = keyOf(cluster);
      return change(
        `Cluster ${key} is set to be created`,
        `The cluster ${key} has been created`,
        { [key]: 'Present' },
        seen,
      );
    },
    stuck: (cluster) => `Cluster ${keyOf(cluster)} has wrong parameters which couldn't be changed on fly.`,
    removed: (cluster) => ({ ...removal('Cluster', keyOf(cluster)), changes: { [cluster.name]: 'Absent' } }),
    missing: (cluster, seen) =>
      nothingToRemove(`Cluster ${keyOf(cluster)} is not present, so it cannot be removed`, seen),
  },
});
