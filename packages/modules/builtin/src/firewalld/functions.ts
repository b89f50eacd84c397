import { arg, type Context, defineFunction, lineArg, linesOf, runOrFail, wordArg } from '@saltern/kit';
import type { Loose } from '@saltern/values';
import * as z from 'zod';
import { describeForward, forwardOf, parseListing } from './settings.ts';

const zone = wordArg.describe('The zone.');
const anyZone = wordArg.optional().describe('The zone; by default the default one.');
const service = wordArg.describe('The service.');
const permanent = arg.flag.default(true).describe('The stored settings, not those in force.');
const force_masquerade = arg.flag.default(false).describe('Turn masquerading on too.');

type Scope = Readonly<{ zone?: string; permanent?: boolean }>;

async function call({ host }: Context, scope: Scope, ...options: string[]): Promise<string> {
  const where = [...(scope.permanent ? ['--permanent'] : []), ...(scope.zone ? [`--zone=${scope.zone}`] : [])];
  return (await runOrFail(host.commands, ['firewall-cmd', ...where, ...options])).trim();
}

const words = (output: string): string[] => output.split(/\s+/).filter(Boolean);
const zonesIn = (output: string): Loose =>
  Object.fromEntries(Array.from(parseListing(output), ([name, fields]) => [name, Object.fromEntries(fields)]));

/** A function that is one call of firewall-cmd, in the zone that its arguments name. */
function command<Shape extends z.core.$ZodShape>(
  doc: string,
  shape: Shape,
  options: string | ((args: z.output<z.ZodObject<Shape>>) => string[]),
  parse: (output: string) => Loose = String,
) {
  return defineFunction({
    doc,
    args: z.object(shape),
    async run(args, context) {
      if ('force_masquerade' in args && args.force_masquerade) await call(context, args as Scope, '--add-masquerade');
      return parse(await call(context, args as Scope, ...(typeof options === 'string' ? [options] : options(args))));
    },
  });
}

/** One that gives the argument `key` to an option. */
const change = (doc: string, option: string, key: string, shape: z.core.$ZodShape) =>
  command(doc, shape, (args) => [`--${option}=${args[key]}`]);

const define = (doc: string, option: string, key: 'zone' | 'name') =>
  defineFunction({
    doc,
    args: z.object({
      [key]: wordArg.describe('Its name.'),
      restart: arg.flag.default(true).describe('Reload afterwards.'),
    }),
    async run(args, context) {
      const answer = await call(context, { permanent: true }, `--${option}=${args[key]}`);
      return args.restart ? call(context, {}, '--reload') : answer;
    },
  });

const port = wordArg.describe('Such as `22/tcp`.');
const protocol = wordArg.describe('Such as `igmp`.');
const ofService = (name: string, option: string): string[] => ['--permanent', `--service=${name}`, option];

const inZone = { zone, permanent };
const inAnyZone = { zone: anyZone, permanent };
const withService = { service, ...inAnyZone };
const withIcmp = { zone, icmp: wordArg.describe('The ICMP type.'), permanent };
const withInterface = { zone, interface: wordArg.describe('The interface.'), permanent };
const withSource = { zone, source: wordArg.describe('The address or network.'), permanent };
const withRule = { zone, rule: lineArg.describe('The rich rule.'), permanent };
const withForward = {
  zone,
  src: wordArg.describe('The port that is forwarded.'),
  dest: wordArg.describe('The port that it leads to.'),
  proto: wordArg.default('tcp').describe('The protocol.'),
  dstaddr: lineArg.default('').describe('The address that it leads to.'),
  permanent,
};
const forwarding = (verb: string) => (args: Record<'src' | 'proto' | 'dest' | 'dstaddr', string>) => [
  `--${verb}-forward-port=${forwardOf(args.src, args.proto, args.dest, args.dstaddr)}`,
];

export const functions = {
  version: command('The version of firewalld.', {}, '--version'),
  reload_rules: {
    ...command('Brings the stored settings into force, and drops all others.', {}, '--reload'),
    examples: ["salt '*' firewalld.reload_rules"],
  },
  make_permanent: command('Stores the settings that are in force.', {}, '--runtime-to-permanent'),
  default_zone: {
    ...command('The default zone.', {}, '--get-default-zone'),
    examples: ["salt '*' firewalld.default_zone"],
  },
  set_default_zone: defineFunction({
    doc: 'Sets the default zone.',
    examples: ["salt '*' firewalld.set_default_zone public"],
    args: z.object({ zone }),
    run: (args, context) => call(context, {}, `--set-default-zone=${args.zone}`),
  }),
  get_zones: command('The names of all zones.', { permanent }, '--get-zones', words),
  get_services: command('The names of all services.', { permanent }, '--get-services', words),
  get_icmp_types: command('The names of all ICMP types.', { permanent }, '--get-icmptypes', words),
  list_zones: command('The settings of all zones.', { permanent }, '--list-all-zones', zonesIn),
  list_all: {
    ...command('The settings of a zone.', inAnyZone, '--list-all', zonesIn),
    examples: ["salt '*' firewalld.list_all public"],
  },
  new_zone: define('Creates a zone.', 'new-zone', 'zone'),
  delete_zone: define('Deletes a zone.', 'delete-zone', 'zone'),
  new_service: define('Defines a service.', 'new-service', 'name'),
  delete_service: define("Deletes a service's definition.", 'delete-service', 'name'),
  get_service_ports: command(
    'The ports of a service.',
    { service },
    (args) => ofService(args.service, '--get-ports'),
    words,
  ),
  add_service_port: command('Adds a port to a service.', { service, port }, (args) =>
    ofService(args.service, `--add-port=${args.port}`),
  ),
  remove_service_port: command('Takes a port from a service.', { service, port }, (args) =>
    ofService(args.service, `--remove-port=${args.port}`),
  ),
  get_service_protocols: command(
    'The protocols of a service.',
    { service },
    (args) => ofService(args.service, '--get-protocols'),
    words,
  ),
  add_service_protocol: command('Adds a protocol to a service.', { service, protocol }, (args) =>
    ofService(args.service, `--add-protocol=${args.protocol}`),
  ),
  remove_service_protocol: command('Takes a protocol from a service.', { service, protocol }, (args) =>
    ofService(args.service, `--remove-protocol=${args.protocol}`),
  ),
  list_services: {
    ...command('The open services.', inAnyZone, '--list-services', words),
    examples: ["salt '*' firewalld.list_services public"],
  },
  add_service: {
    ...change('Opens a service.', 'add-service', 'service', withService),
    examples: ["salt '*' firewalld.add_service https public"],
  },
  remove_service: {
    ...change('Closes a service.', 'remove-service', 'service', withService),
    examples: ["salt '*' firewalld.remove_service cockpit public"],
  },
  get_masquerade: command('Whether a zone masquerades.', inAnyZone, '--list-all', (output) =>
    /^ *masquerade: yes/m.test(output),
  ),
  add_masquerade: command('Turns masquerading on.', inAnyZone, '--add-masquerade'),
  remove_masquerade: command('Turns masquerading off.', inAnyZone, '--remove-masquerade'),
  list_ports: {
    ...command('The open ports.', inZone, '--list-ports', words),
    examples: ["salt '*' firewalld.list_ports public"],
  },
  add_port: {
    ...change('Opens a port.', 'add-port', 'port', { zone, port, permanent, force_masquerade }),
    examples: ["salt '*' firewalld.add_port public 8080/tcp"],
  },
  remove_port: {
    ...change('Closes a port.', 'remove-port', 'port', { zone, port, permanent }),
    examples: ["salt '*' firewalld.remove_port public 8080/tcp"],
  },
  list_port_fwd: command('The forwarded ports.', inZone, '--list-forward-ports', (output) =>
    linesOf(output).map(describeForward),
  ),
  add_port_fwd: command('Forwards a port.', { ...withForward, force_masquerade }, forwarding('add')),
  remove_port_fwd: command('Stops forwarding a port.', withForward, forwarding('remove')),
  list_icmp_block: command('The blocked ICMP types.', inZone, '--list-icmp-blocks', words),
  block_icmp: change('Blocks an ICMP type.', 'add-icmp-block', 'icmp', withIcmp),
  allow_icmp: change('Stops blocking an ICMP type.', 'remove-icmp-block', 'icmp', withIcmp),
  get_interfaces: command('The interfaces of a zone.', inZone, '--list-interfaces', words),
  add_interface: change('Binds an interface to a zone.', 'add-interface', 'interface', withInterface),
  change_interface: change('Moves an interface to a zone.', 'change-interface', 'interface', withInterface),
  remove_interface: change('Unbinds an interface.', 'remove-interface', 'interface', withInterface),
  get_sources: command('The sources of a zone.', inZone, '--list-sources', words),
  add_source: {
    ...change('Binds a source to a zone.', 'add-source', 'source', withSource),
    examples: ["salt '*' firewalld.add_source internal 10.0.0.0/8"],
  },
  remove_source: change('Unbinds a source.', 'remove-source', 'source', withSource),
  get_rich_rules: command('The rich rules of a zone.', inZone, '--list-rich-rules', linesOf),
  add_rich_rule: {
    ...change('Adds a rich rule.', 'add-rich-rule', 'rule', withRule),
    examples: ["salt '*' firewalld.add_rich_rule public 'rule family=ipv4 source address=203.0.113.9 drop'"],
  },
  remove_rich_rule: change('Removes a rich rule.', 'remove-rich-rule', 'rule', withRule),
};
