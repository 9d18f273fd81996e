import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { RefObject } from "preact";

export interface Polled<T> {
  data?: T;
  error?: unknown;
}

/** Loads again and again while the page is visible. After a failure the last data stays. */
export function usePolled<T>(
  load: () => Promise<T>,
  key: unknown,
  pauseMs: (data: T) => number = () => 1000,
): Polled<T> {
  const [state, setState] = useState<Polled<T> & { key?: unknown }>({});
  useEffect(() => {
    let timer = 0;
    let isOver = false;
    const poll = async (): Promise<void> => {
      let pause = 1000;
      try {
        if (!document.hidden) {
          const data = await load();
          if (!isOver) setState({ key, data });
          pause = pauseMs(data);
        }
      } catch (error) {
        if (!isOver)
          setState((last) => ({ key, data: last.key === key ? last.data : undefined, error }));
      }
      if (!isOver) timer = window.setTimeout(() => void poll(), pause);
    };
    void poll();
    return () => {
      isOver = true;
      clearTimeout(timer);
    };
  }, [key]);
  return state.key === key ? state : {};
}

export function useWidth(element: RefObject<HTMLElement>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(element.current?.clientWidth ?? 0));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return width;
}
