import { fellSilent, heard, type Streak } from './echo.ts';

const MAX_STREAKS = 50_000;

/** Gives `echo.ts` a clock, and holds reactions back as it says. */
export class EchoWatch {
  /** The one that was last heard of comes last. */
  private readonly streaks = new Map<string, Streak>();
  private readonly held = new Map<string, { timer: NodeJS.Timeout; act(): void }>();

  constructor(private readonly threshold: number) {}

  /** Calls `act`, now or after a hold, unless this is a loop: then it returns false. */
  pass(key: string, act: () => void): boolean {
    this.release(key);
    const [streak, verdict] = heard(this.streaks.get(key), performance.now(), this.threshold);
    this.streaks.delete(key);
    if (!streak || verdict === 'loop') return false;
    if (this.streaks.size >= MAX_STREAKS) this.streaks.delete(this.streaks.keys().next().value as string);
    this.streaks.set(key, streak);
    if (verdict === 'act') act();
    else {
      const timer = setTimeout(() => {
        this.streaks.set(key, fellSilent(streak, performance.now()));
        this.release(key);
      }, verdict.holdMs);
      this.held.set(key, { timer, act });
    }
    return true;
  }

  stop(): void {
    for (const { timer } of this.held.values()) clearTimeout(timer);
    this.held.clear();
  }

  private release(key: string): void {
    const hold = this.held.get(key);
    this.held.delete(key);
    clearTimeout(hold?.timer);
    hold?.act();
  }
}
