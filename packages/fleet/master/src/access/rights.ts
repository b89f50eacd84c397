import type { Call, RunKind } from '@saltern/client';
import type { Matcher } from '../fleet/matching.ts';
import type { FunctionRule, Rule } from './rules.ts';

export type TargetMatcher = Pick<Matcher, 'resolve' | 'includes'>;

type FunctionTest = (rule: FunctionRule) => boolean;

const allows =
  (call: Call): FunctionTest =>
  ({ fitsName, fitsArguments }) =>
    fitsName(call.fun) && (fitsArguments?.(call) ?? true);

/** Whoever may run these with any arguments can do anything on the minion. */
const MASTER_KEYS = ['cmd.run', 'state.apply'];

/** What a user's rules allow, judged by what the master knows of the minions at this moment. */
export class Rights {
  constructor(
    private readonly rules: readonly Rule[],
    private readonly matcher: TargetMatcher,
  ) {}

  /** Every minion needs some rule that allows the call on it. With no minion, any rule for the call will do. */
  mayRun(call: Call, minions: readonly string[]): boolean {
    return this.covers(allows(call), minions);
  }

  /** With some arguments. */
  mayName(fun: string, minions: readonly string[]): boolean {
    return this.covers(({ fitsName }) => fitsName(fun), minions);
  }

  /** Those of the minions on which the user may run anything at all. */
  reachable(minions: readonly string[]): string[] {
    const beyond = new Set(
      this.uncovered(
        this.targetsWith(() => true),
        minions,
      ),
    );
    return minions.filter((minion) => !beyond.has(minion));
  }

  /** With any arguments: on one minion, or else on all that there will ever be. */
  mayRunFreely(fun: string, minion?: string): boolean {
    const test: FunctionTest = ({ fitsName, fitsArguments }) => !fitsArguments && fitsName(fun);
    return minion === undefined ? this.targetsWith(test).includes('*') : this.covers(test, [minion]);
  }

  controls(minion?: string): boolean {
    return MASTER_KEYS.every((fun) => this.mayRunFreely(fun, minion));
  }

  mayCall(kind: RunKind, call: Call): boolean {
    return this.hasOnMaster(kind, allows(call));
  }

  /** With some arguments or, if `freely`, with any. */
  mayCallNamed(kind: RunKind, fun: string, { freely }: { readonly freely: boolean }): boolean {
    return this.hasOnMaster(kind, ({ fitsName, fitsArguments }) => fitsName(fun) && !(freely && fitsArguments));
  }

  /** A webhook sets off reactions, which run with the master's rights. The runner `event.send` can do the same. */
  maySendHook(path: string): boolean {
    return (
      this.rules.some((rule) => rule.kind === 'hook' && rule.fitsPath(path)) ||
      this.mayCallNamed('runner', 'event.send', { freely: true }) ||
      this.controls()
    );
  }

  private hasOnMaster(kind: RunKind, test: FunctionTest): boolean {
    return this.rules.some((rule) => rule.kind === kind && rule.functions.some(test));
  }

  /** The compound targets that it may have to match. */
  targets(): string[] {
    return this.targetsWith(() => true).filter((target) => target !== '*');
  }

  private targetsWith(test: FunctionTest): string[] {
    return this.rules.flatMap((rule) =>
      rule.kind === 'minions' && rule.functions.some(test) ? [rule.target ?? '*'] : [],
    );
  }

  private covers(test: FunctionTest, minions: readonly string[]): boolean {
    const targets = this.targetsWith(test);
    return targets.length > 0 && this.uncovered(targets, minions).length === 0;
  }

  private uncovered(targets: readonly string[], minions: readonly string[]): readonly string[] {
    let left = targets.includes('*') ? [] : minions;
    for (const target of targets) {
      const [targeting, first] = [{ target, targetType: 'compound' }, left[0]];
      if (first === undefined) break;
      if (left.length === 1) left = this.matcher.includes(targeting, first) ? [] : left;
      else {
        const matched = new Set(this.matcher.resolve(targeting).minions);
        left = left.filter((minion) => !matched.has(minion));
      }
    }
    return left;
  }
}
