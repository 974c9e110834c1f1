/// <reference lib="dom" />

/**
 * Runs in the page, so it may use nothing outside itself. It names each control of the page, or of its top dialog,
 * that Tab passes over, or that this screen hides or cuts off.
 */
export function outOfReach(): string[] {
  const layer = [...document.querySelectorAll('dialog:modal')].at(-1) ?? document.documentElement;

  function isCutOff(control: Element): boolean {
    // The graph brings a node into view when it gets the focus.
    if (control.matches('.node')) return false;
    const { left, right } = control.getBoundingClientRect();
    for (let box = control.parentElement; box && box !== layer; box = box.parentElement) {
      const { overflowX } = getComputedStyle(box);
      if (overflowX === 'auto') return isCutOff(box);
      if (overflowX !== 'visible' && left >= box.getBoundingClientRect().right) return true;
    }
    return left < 0 || Math.floor(right) > innerWidth;
  }

  function faultOf(control: HTMLElement): string | false {
    // Of all controls, only the list of shortcuts is of no use on a phone.
    if (!control.checkVisibility()) return control.textContent !== 'Shortcuts' && 'hidden';
    return control.tabIndex < 0 ? 'not in the tab order' : isCutOff(control) && 'cut off';
  }

  const controls = layer.querySelectorAll<HTMLElement>('a[href], button, input, select, textarea, summary');
  const faults = [...controls].flatMap((control) => {
    const fault = faultOf(control);
    return fault ? `${fault}: ${control.outerHTML.slice(0, 200)}` : [];
  });
  return layer.scrollWidth > layer.clientWidth ? [...faults, 'it scrolls sideways'] : faults;
}
