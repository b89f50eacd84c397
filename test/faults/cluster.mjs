// What the fault test adds for a cluster: PostgreSQL, and the loss of a master for longer than its lease.
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { askPostgres, startPostgres } from '../support/postgres-server.mjs';
import { dropMatching } from './hosts.mjs';

export async function startDatabase() {
  const server = await startPostgres();
  return {
    name: 'postgres',
    role: 'postgres',
    faults: {
      killed() {
        const killed = server.kill();
        return () => killed.then(server.start);
      },
      frozen() {
        server.freeze();
        return server.thaw;
      },
    },

    /** The store's URL through an address of one master's own, so that it alone can be cut off. */
    urlThrough(address) {
      createServer({ noDelay: true }, (near) => {
        const far = connect({ port: server.port, host: '127.0.0.1', noDelay: true });
        for (const [from, to] of [
          [near, far],
          [far, near],
        ])
          from
            .on('error', () => {})
            .on('close', () => to.destroy())
            .pipe(to);
      }).listen(server.port, address);
      return server.url.replace('127.0.0.1', address);
    },

    async driverOf(jid, masters) {
      const owner = 'select name from masters join jobs on owner = lease where jid = $1';
      const [row] = await askPostgres(server.url, owner, [jid]);
      return masters.find(({ settings }) => row?.name.endsWith(`:${settings.bus_port}`));
    },
  };
}

export function cutOffFromStore({ name, settings }) {
  const { hostname } = new URL(settings.store);
  return dropMatching(name, [`ip saddr ${hostname}`, `ip daddr ${hostname}`]);
}

export const takeoversBy = ({ folder }, jid) =>
  readFileSync(`${folder}/output`, 'utf8').split(`Took over job ${jid}`).length - 1;
