import type { JobReturn } from '@saltern/bus';

/** Unless the host has returned, `value` says why not. */
export type HostOutcome = Pick<JobReturn, 'value' | 'retcode' | 'outputter'> & {
  readonly condition: 'returned' | 'interrupted' | 'not_connected';
};
