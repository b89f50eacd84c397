import { fail } from '../faults.ts';
import { forgetPlain, isContainer } from './conversion.ts';
import { type Dict, type Item, TemplateObject } from './item.ts';

type Container = Item[] | Dict;

/** A smaller value is walked again sooner than it is remembered. */
const WORTH_REMEMBERING = 100;

/**
 * Sees to it that nothing holds itself: pillar and grains outlive the render, and what reads them expects a tree.
 * A large value that a loop puts in many places is walked once.
 */
export class Nesting {
  /** Containers without template objects. Whatever is inside one of them is among them too. */
  private walked: WeakSet<Container> | undefined;

  /** After a function or a filter that may have changed a container. */
  forget(): void {
    this.walked = undefined;
  }

  /** Before `item` is put into `container`. */
  admit(container: Container, item: Item): void {
    if (typeof item !== 'object') return;
    const isWalked = this.walked?.has(container) === true;
    const skipped = isWalked ? undefined : this.walked;
    const reached = new Set<Container>();
    let count = 0;
    let holdsObjects = false;
    const meet = (child: Item): void => {
      count++;
      if (typeof child !== 'object') return;
      if (child instanceof TemplateObject) holdsObjects = true;
      else if (isContainer(child) && !skipped?.has(child)) reached.add(child);
    };
    meet(item);
    for (const parent of reached) {
      if (parent instanceof Map) for (const key of parent.keys()) holdsObjects ||= key instanceof TemplateObject;
      parent.forEach(meet);
    }
    if (reached.has(container)) fail('a list or a dict cannot contain itself');
    if (holdsObjects) {
      forgetPlain();
      if (isWalked) this.forget();
    } else if (isWalked || count >= WORTH_REMEMBERING) {
      this.walked ??= new WeakSet();
      for (const inner of reached) this.walked.add(inner);
    }
  }
}
