# Evidence of whether anything else used these CPUs during the collection.

# In clock ticks so far: the allowed CPUs' total, busy and stolen time; this script's own.
cpu_ticks() {
    awk -v allowed=",$(expand_list "$all_cpus" | tr '\n' ,)" '
        /^cpu[0-9]/ && index(allowed, "," substr($1, 4) ",") {
            busy += $2 + $3 + $4; idle += $5 + $6; stolen += $9; interrupts += $7 + $8
        }
        FILENAME ~ /[0-9]\/stat$/ { sub(/.*\) /, ""); own = $12 + $13 + $14 + $15 }
        END { printf "%.0f %.0f %.0f %.0f\n", busy + idle + stolen + interrupts, busy, stolen, own }
        ' "$root/proc/stat" "/proc/$$/stat" 2>/dev/null
}

start_watching() {
    load_before=$(first_line /proc/loadavg | cut -d ' ' -f 1)
    ticks_before=$(cpu_ticks)
    remark "the load average beforehand is $load_before"
}

# Call this once every child has been waited for: only then is its time counted as the script's.
report_sharing() {
    shares=$(echo "$ticks_before $(cpu_ticks)" | awk 'NF == 8 && $5 > $1 {
        others = ($6 - $2) - ($8 - $4)
        printf ", other programs %.1f%%, stolen %.1f%%",
            100 * (others > 0 ? others : 0) / ($5 - $1), 100 * ($7 - $3) / ($5 - $1) }')
    remark "sharing of $(echo "$cpus" | count) CPUs: load beforehand ${load_before:-unknown}$shares"
}
