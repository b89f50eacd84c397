import { arg } from '@saltern/kit';

/** It becomes part of a path under /etc/init.d, and an operand of systemctl, which would expand a pattern. */
export const serviceName = arg.text
  .refine(
    (name) => /^[^-./*?[\s][^/*?[\s]*$/.test(name),
    "must be a service's name, with no '/', pattern or leading '-'",
  )
  .meta({ type: 'text' })
  .describe('The name of the service.');
