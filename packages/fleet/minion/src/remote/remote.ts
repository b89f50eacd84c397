import type { Connection } from '@saltern/bus';
import type { MinionSettings } from '@saltern/config';
import type { Mapping } from '@saltern/values';
import type { Remote } from '../assemble.ts';
import { Failover } from './failover.ts';
import { OnDemandLink } from './link.ts';
import { type RemoteOptions, remoteUpstream } from './upstream.ts';

export { recordCall } from './call-record.ts';

export function onDemandLink(settings: MinionSettings): OnDemandLink {
  const failover = new Failover(settings);
  const connect = async (): Promise<Connection> => (await failover.signIn({ role: 'call' })).connection;
  return new OnDemandLink(connect, settings.auth_timeout * 1000);
}

export function remoteOver(options: Omit<RemoteOptions, 'syncGrains'>): Remote {
  const { saltenv, pillarenv, pillarenv_from_saltenv } = options.config.settings;
  const environments = { saltenv, pillarenv: (pillarenv_from_saltenv ? saltenv : undefined) ?? pillarenv };
  // Restarting a minion is one of the ways in which Salt's users refresh its pillar.
  let recompile = options.isDaemon === true;
  return {
    upstream: (syncGrains) => remoteUpstream({ ...options, syncGrains }),
    async publishGrains(grains: Mapping) {
      await options.link.request('grains', { grains, recompile, ...environments });
      recompile = false;
    },
  };
}
