import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.partition.TotalOrderPartitioner;

/**
 * Hadoop's side of run.sh.
 *
 * <pre>
 * check FILE PARTS DIR   TotalOrderPartitioner accepts FILE and agrees with the parts in DIR
 * rewrite FILE DIR       copies FILE's cut points to DIR/NONE, DIR/RECORD and DIR/BLOCK
 * </pre>
 */
public final class Partitions {
    private static final Configuration CONF = new Configuration();

    public static void main(String[] args) throws IOException {
        Path file = new Path(args[1]);
        switch (args[0]) {
            case "check" -> check(file, Integer.parseInt(args[2]), args[3]);
            case "rewrite" -> rewrite(file, args[2]);
            default -> throw new IllegalArgumentException("unknown command " + args[0]);
        }
    }

    private static SequenceFile.Reader open(Path file) throws IOException {
        return new SequenceFile.Reader(CONF, SequenceFile.Reader.file(file));
    }

    private static void check(Path file, int parts, String directory) throws IOException {
        Job job = Job.getInstance(CONF);
        job.setNumReduceTasks(parts);
        try (SequenceFile.Reader reader = open(file)) {
            job.setMapOutputKeyClass(reader.getKeyClass());
        }
        TotalOrderPartitioner.setPartitionFile(job.getConfiguration(), file);
        TotalOrderPartitioner<Object, NullWritable> partitioner = new TotalOrderPartitioner<>();
        partitioner.setConf(job.getConfiguration());
        boolean text = job.getMapOutputKeyClass() == Text.class;

        for (int part = 0; part < parts; part++) {
            // Latin-1 maps bytes to characters one to one.
            var path = Paths.get(directory, String.format("part-r-%05d", part));
            for (String line : Files.readAllLines(path, StandardCharsets.ISO_8859_1)) {
                byte[] bytes = line.getBytes(StandardCharsets.ISO_8859_1);
                Object key = text ? new Text(bytes) : new BytesWritable(bytes);
                int expected = partitioner.getPartition(key, NullWritable.get(), parts);
                if (expected != part) {
                    throw new AssertionError(path + ": Hadoop puts " + key + " in " + expected);
                }
            }
        }
    }

    private static void rewrite(Path file, String directory) throws IOException {
        // Small blocks, so that a long list fills several.
        CONF.setInt("io.seqfile.compress.blocksize", 100_000);
        for (SequenceFile.CompressionType form : SequenceFile.CompressionType.values()) {
            try (SequenceFile.Reader reader = open(file);
                 SequenceFile.Writer writer = SequenceFile.createWriter(CONF,
                     SequenceFile.Writer.file(new Path(directory, form.name())),
                     SequenceFile.Writer.keyClass(reader.getKeyClass()),
                     SequenceFile.Writer.valueClass(NullWritable.class),
                     SequenceFile.Writer.compression(form))) {
                for (Object key = null; (key = reader.next(key)) != null;) {
                    writer.append(key, NullWritable.get());
                }
            }
        }
    }
}
