import org.HdrHistogram.Histogram;
import org.HdrHistogram.HistogramLogReader;

/** Prints what the Java original finds in each interval of a log. */
public class ReadLog {
    public static void main(String[] args) throws Exception {
        HistogramLogReader reader = new HistogramLogReader(args[0]);
        for (Histogram h; (h = (Histogram) reader.nextIntervalHistogram()) != null; ) {
            System.out.print(h.getTag() + " " + h.getStartTimeStamp() + " " + h.getEndTimeStamp() + " " + h.getTotalCount());
            for (double percentile : new double[] {50, 90, 95, 99, 99.9, 100}) {
                System.out.print(" " + h.getValueAtPercentile(percentile));
            }
            System.out.println();
        }
    }
}
