import type { Context, MasterServices } from '@saltern/engine';
import { UserError } from '@saltern/values';

export function masterOf({ master }: Context, purpose: string): MasterServices {
  if (master) return master;
  throw new UserError(`${purpose} needs a master, and this runs without one`);
}
