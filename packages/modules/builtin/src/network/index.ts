import {
  defineFunction,
  findFqdn,
  isDefaultRoute,
  namesOfAddresses,
  type Route,
  readInterfaces,
  readRoutes,
  systemText,
  wordsByLine,
} from '@saltern/kit';
import * as z from 'zod';

const routesThat = (doc: string, isWanted: (route: Route) => boolean) =>
  defineFunction({
    doc,
    args: z.object({
      family: z.enum(['inet', 'inet6'], 'must be inet or inet6').optional().describe('Only this family.'),
    }),
    run: ({ family }, { host }) =>
      readRoutes(host.files).filter((route) => isWanted(route) && route.addr_family === (family ?? route.addr_family)),
  });

export const functions = {
  get_hostname: defineFunction({
    doc: "The machine's host name.",
    examples: ["salt '*' network.get_hostname"],
    run: (_args, { host }) => host.network.hostName(),
  }),
  get_fqdn: defineFunction({
    doc: "The machine's host name with its domain.",
    examples: ["salt '*' network.get_fqdn"],
    run: (_args, { host }) => findFqdn(host),
  }),
  fqdns: defineFunction({
    doc: "The full names of the machine's addresses, under `fqdns`.",
    async run(_args, { host }) {
      const addresses = (await readInterfaces(host)).flatMap((one) => one.addresses.map(({ address }) => address));
      return { fqdns: await namesOfAddresses(host, addresses) };
    },
  }),
  routes: { ...routesThat('The routes of the main table.', () => true), examples: ["salt '*' network.routes"] },
  default_route: {
    ...routesThat('The default routes.', isDefaultRoute),
    examples: ["salt '*' network.default_route family=inet"],
  },
  arp: defineFunction({
    doc: 'The IPv4 addresses of the neighbours, by their hardware addresses.',
    run(_args, { host }) {
      const [, ...rows] = wordsByLine(systemText(host.files, '/proc/net/arp'));
      return new Map(rows.filter(([, , flags]) => flags !== '0x0').map(([ip = '', , , hwaddr = '']) => [hwaddr, ip]));
    },
  }),
};
