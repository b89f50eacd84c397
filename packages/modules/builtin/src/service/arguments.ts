import { arg, rootArg, textOrNothing } from '@saltern/kit';
import * as z from 'zod';

/** It becomes part of a path under /etc/init.d, and an operand of systemctl, which would expand a pattern. */
export const serviceName = arg.text
  .refine(
    (name) => /^[^-./*?[\s][^/*?[\s]*$/.test(name),
    "must be a service's name, with no '/', pattern or leading '-'",
  )
  .meta({ type: 'text' })
  .describe('The name of the service.');

export const controlArgs = {
  no_block: arg.flag.default(false).describe('systemd: do not wait for the job to finish.'),
  unmask: arg.flag.default(false).describe('systemd: remove a lasting mask first.'),
  unmask_runtime: arg.flag.default(false).describe('systemd: remove a mask under /run first.'),
};

export const serviceArgs = z.object({
  name: serviceName,
  enable: arg.flag.optional().describe(`Whether it starts at boot. Left as it is unless given.

A static unit satisfies both True and False. An \`indirect\` one counts as enabled when a unit of its \`Also=\` is.`),
  sig: textOrNothing.describe('Init scripts: it counts as running if the command line of a process matches this.'),
  init_delay: arg.number
    .optional()
    .describe(`Seconds to wait after starting, restarting or stopping it, before it is asked whether it runs.

Under systemd the default is one second, or none for a service that reports its own start (\`Type=notify\` or \`dbus\`).`),
  ...controlArgs,
  reload: arg.flag.default(false).describe('When a watched state changes, reload it instead of restarting it.'),
  force: arg.flag.default(false).describe('With `reload`: use `force-reload`.'),
  full_restart: arg.flag.default(false).describe('When a watched state changes, restart it even with `reload`.'),
  root: arg.unsupported('only service.enabled and service.disabled work on another root', ''),
});

export const bootArgs = serviceArgs
  .pick({ name: true, no_block: true, unmask: true, unmask_runtime: true })
  .extend({ root: rootArg });

export type BootArguments = z.output<typeof bootArgs>;
export type ServiceArguments = Omit<z.output<typeof serviceArgs>, 'root'>;
