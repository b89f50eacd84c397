import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { borrowedOffer, filesFor, isOffered, type KindName, saltsNearby } from '@saltern/registry';
import type { Findings, Observation } from './findings.ts';
import { UNKNOWN } from './jinja/page.ts';

/** The Salt of `borrow_from`, or else one in a usual place, which that setting could name. Its files are only read. */
export class Lender {
  private readonly isSet: boolean;
  private readonly settings: { readonly borrow_from?: string };

  constructor(
    settings: { readonly borrow_from?: string },
    private readonly findings: Findings,
  ) {
    this.isSet = settings.borrow_from !== undefined;
    this.settings = { ...settings, borrow_from: settings.borrow_from ?? saltsNearby()[0]?.borrowFrom };
  }

  /** Why `borrow_from` gives nothing. */
  get fault(): string | undefined {
    return this.isSet ? borrowedOffer(this.settings, 'modules').fault : undefined;
  }

  has(kind: KindName, name: string): boolean {
    const offer = borrowedOffer(this.settings, kind);
    return name.includes(UNKNOWN) ? filesFor(offer, kind, name).length > 0 : isOffered(offer, kind, name);
  }

  /** Whether `salt.a.b.c` is a module of its library, or a word in the nearest module above. */
  hasImport(name: string): boolean {
    // Salt's own file comes after those of its extensions.
    const known = borrowedOffer(this.settings, 'modules').files.get('test')?.at(-1);
    const parts = name.split('.').slice(1);
    for (let count = parts.length; known && count >= 0; count--) {
      const path = join(dirname(dirname(known)), ...parts.slice(0, count));
      const file = [`${path}.py`, `${path}/__init__.py`].find(existsSync);
      if (file)
        return (
          count === parts.length ||
          readFileSync(file, 'utf8')
            .split(/\W+/)
            .includes(parts[count] ?? '')
        );
    }
    return false;
  }

  /** Reports what Saltern lacks: as borrowed, as an error that `borrow_from` would mend, or as a plain one. */
  report(isLent: boolean, observation: Observation, severity: 'error' | 'warning' = 'error'): void {
    const { borrow_from: from } = this.settings;
    if (!isLent) this.findings.add(severity, observation, from === undefined ? null : undefined);
    else if (this.isSet) this.findings.add('borrowed', { ...observation, hint: undefined }, from);
    else this.findings.add(severity, { ...observation, hint: 'The installed Salt has it.' }, from);
  }
}
