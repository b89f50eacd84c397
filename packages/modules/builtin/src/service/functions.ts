import { arg, argsInOrder, type Context, defineFunction, type FunctionDefinition, rootArg as root } from '@saltern/kit';
import { isGlob, matchesGlob } from '@saltern/text';
import { compareText, type Value } from '@saltern/values';
import * as z from 'zod';
import { isRunning, maskingOf, servicesOf } from './choose.ts';
import type { Action } from './manager.ts';
import { serviceName as name } from './names.ts';
import { bootArgs, controlArgs, serviceArgs, unmaskIfAsked } from './steps.ts';
import { reloadUnits, showUnit } from './systemd.ts';

const maskArgs = z.object({
  name,
  runtime: arg.flag.default(false).describe('The mask that lasts until the next boot.'),
  root,
});

const question = (doc: string, ask: (context: Context, service: string) => Promise<boolean>): FunctionDefinition =>
  defineFunction({ doc, args: z.object({ name }), run: (args, context) => ask(context, args.name) });

const bootQuestion = (doc: string, isDisabled: boolean): FunctionDefinition =>
  defineFunction({
    doc,
    args: z.object({ name, root }),
    run: async (args, context) =>
      ((await servicesOf(context, args.root).bootSetting(args.name)) === 'disabled') === isDisabled,
  });

async function namesWith(context: Context, setting?: string, otherRoot?: string): Promise<string[]> {
  const all = [...(await servicesOf(context, otherRoot).list())];
  return all.flatMap(([service, own]) => ((setting ?? own) === own ? service : [])).sort(compareText);
}

/** A template such as `getty@` is no service by itself, and systemd refuses to be asked about one. */
async function statusOfAll(context: Context, pattern: string): Promise<Map<Value, Value>> {
  const status = new Map<Value, Value>();
  for (const service of await namesWith(context)) {
    if (matchesGlob(pattern, service) && !/@(\.\w+)?$/.test(service))
      status.set(service, await isRunning(context, service));
  }
  return status;
}

/** A command such as `ExecStart` is printed as `{ path=/bin/x ; argv[]=/bin/x -f ; ... }`. */
function propertyValue(key: string, text: string): Value {
  if (['After', 'Before', 'Wants'].includes(key)) return text.split(' ').filter(Boolean);
  const fields = /^\{ (.*) \}$/.exec(text)?.[1]?.matchAll(/([^\s=]+)=(.*?)(?: ; |$)/g);
  return fields ? new Map(Array.from(fields, ([, field = '', value = '']) => [field, value])) : text;
}

const listing = (doc: string, setting?: string): FunctionDefinition =>
  defineFunction({ doc, args: z.object({ root }), run: (args, context) => namesWith(context, setting, args.root) });

const controlling = (doc: string, action: Action): FunctionDefinition =>
  defineFunction({
    doc: `${doc} Returns whether that worked.`,
    args: z.object({ name, ...controlArgs }),
    async run(args, context) {
      await unmaskIfAsked(context, args);
      return servicesOf(context).control(context.host.commands, action, args.name, args.no_block);
    },
  });

const enabling = (doc: string, enabled: boolean): FunctionDefinition =>
  defineFunction({
    doc,
    args: enabled ? bootArgs : argsInOrder('name no_block root', bootArgs.shape),
    async run(args, context) {
      await unmaskIfAsked(context, args);
      await servicesOf(context, args.root).setEnabled(context.host.commands, args.name, enabled);
      return true;
    },
  });

const masking = (doc: string, masked: boolean): FunctionDefinition =>
  defineFunction({
    doc,
    args: maskArgs,
    async run(args, context) {
      await maskingOf(context, args.root).setMasked(context.host.commands, args.name, masked, args.runtime);
      return true;
    },
  });

export const functions: Record<string, FunctionDefinition> = {
  start: controlling('Starts a service.', 'start'),
  stop: controlling('Stops a service.', 'stop'),
  restart: controlling('Restarts a service.', 'restart'),
  reload: controlling('Has a service read its configuration again.', 'reload'),
  force_reload: controlling('Reloads a service, or restarts one that cannot reload.', 'force-reload'),
  enable: enabling('Has a service start at boot.', true),
  disable: enabling('Has a service not start at boot.', false),
  mask: masking('Masks a systemd unit.', true),
  unmask: masking('Unmasks a systemd unit.', false),
  available: question('Returns whether a service exists.', (context, service) =>
    servicesOf(context).isAvailable(service),
  ),
  missing: question(
    'Returns whether a service does not exist.',
    async (context, service) => !(await servicesOf(context).isAvailable(service)),
  ),
  enabled: bootQuestion('Returns whether a service starts at boot.', false),
  disabled: bootQuestion('Returns whether a service does not start at boot.', true),
  get_all: listing('Returns the names of all services.'),
  get_enabled: listing('Returns the names of the services that start at boot.', 'enabled'),
  get_disabled: listing('Returns the names of the services that do not start at boot.', 'disabled'),
  get_static: listing('Returns the names of the systemd units that can be neither enabled nor disabled.', 'static'),
  get_running: defineFunction({
    doc: 'Returns the names of the services that run.',
    args: z.object({}),
    run: async (_args, context) =>
      (await servicesOf(context).listRunning?.())?.sort(compareText) ??
      [...(await statusOfAll(context, '*'))].flatMap(([service, runs]) => (runs ? [service] : [])),
  }),
  status: defineFunction({
    doc: 'Returns whether a service runs; for a pattern, a mapping of the services that match.',
    args: z.object({
      name: z
        .union([name, arg.text.refine(isGlob)])
        .meta({ type: 'text' })
        .describe('The name of a service, or a pattern.'),
      sig: serviceArgs.shape.sig,
    }),
    run: (args, context) =>
      isGlob(args.name) ? statusOfAll(context, args.name) : isRunning(context, args.name, args.sig),
  }),
  masked: defineFunction({
    doc: 'Returns whether a systemd unit is masked.',
    args: maskArgs,
    run: (args, context) => maskingOf(context, args.root).isMasked(args.name, args.runtime),
  }),
  show: defineFunction({
    doc: 'Returns the properties of a systemd unit: commands as mappings, `After`, `Before` and `Wants` as lists.',
    args: z.object({ name, root: arg.unsupported('only the running systemd can show a unit') }),
    run: async (args, { host }) =>
      new Map(Array.from(await showUnit(host, args.name), ([key, text]) => [key, propertyValue(key, text)])),
  }),
  systemctl_reload: defineFunction({
    doc: 'Has systemd read its unit files again.',
    args: z.object({}),
    run: (_args, { host }) => reloadUnits(host.commands).then(() => true),
  }),
  offline: defineFunction({
    doc: 'Returns whether systemd is installed but has not booted this machine.',
    args: z.object({}),
    run: (_args, context) => servicesOf(context).offline,
  }),
};
