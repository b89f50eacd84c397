import type { Logger, MasterSettings } from '@saltern/config';
import type { Store } from '@saltern/store';
import type { Cluster } from '../cluster/cluster.ts';

export interface TreesParts {
  readonly settings: MasterSettings;
  readonly log: Logger;
  readonly store: Store;
  readonly cluster: Pick<Cluster, 'notify' | 'listen' | 'snapshots'>;
}
