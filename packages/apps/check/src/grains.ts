import type { Place } from '@saltern/values';
import type { Findings } from './findings.ts';

/** Salt's grains on Linux that Saltern does not collect. */
const LACKING = 'fc_wwn iscsi_iqn meta-data nvme_nqn systemd:features user-data zmqversion zpool'.split(' ');

/** Finds the uses of grains that would be missing. None can be borrowed. */
export class KnownGrains {
  private readonly own = new Set<string>();

  constructor(private readonly findings: Findings) {}

  /** A grain counts as the user's own if its name is a word in such a text. */
  addOwn(text: string): void {
    for (const word of text.match(/[\w-]+/g) ?? []) this.own.add(word);
  }

  /** `path` is written as for `grains.get`. A default does not help: it would choose another branch than under Salt. */
  check(path: string, place: Place): void {
    const subject = LACKING.find((name) => `${path}:`.startsWith(`${name}:`));
    if (subject === undefined || subject.split(':').every((word) => this.own.has(word))) return;
    const hint = "Set it under 'grains' in the config, or in a file of _grains/.";
    this.findings.add('error', { kind: 'grain', place, subject, message: `Saltern has no grain '${subject}'`, hint });
  }
}
