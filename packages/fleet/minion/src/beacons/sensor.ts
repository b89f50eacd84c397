import type { LooseRecord, Value } from '@saltern/values';

export interface SensorEvent {
  /** What follows the beacon's name in the event's tag. */
  readonly tag?: string;
  readonly data: LooseRecord;
}

/** What watches for one beacon. */
export interface Sensor {
  /** What is to be told at this interval. */
  look(nowMs: number): SensorEvent[] | Promise<SensorEvent[]>;
  close?(): void;
}

/** Calls a built-in function, and rejects if that fails. */
export type Ask = (fun: string, ...args: Value[]) => Promise<Value>;
