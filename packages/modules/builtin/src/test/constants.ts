import { SALT_VERSION } from '@saltern/config';
import { defineFunction } from '@saltern/kit';
import type { Value } from '@saltern/values';

const constant = (doc: string, value: Value) => defineFunction({ doc, inDaemon: true, run: () => value });

export const functions = {
  ping: {
    ...constant('Returns True, to show that the minion answers. It is no ICMP ping.', true),
    examples: ["salt '*' test.ping"],
  },
  true: constant('Returns True.', true),
  false: constant('Returns False.', false),
  version: {
    ...constant(
      "The release of Salt that Saltern follows. The grain `salternversion` has Saltern's own.",
      SALT_VERSION,
    ),
    examples: ["salt '*' test.version"],
  },
};
